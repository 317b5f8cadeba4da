import type { Evaluation } from "./result";

export const evaluateInvariants: Evaluation = async () => [];
