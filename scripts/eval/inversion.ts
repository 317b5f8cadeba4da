import type { Evaluation } from "./result";

export const evaluateInversion: Evaluation = async () => [];
