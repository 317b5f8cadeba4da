import type { Evaluation } from "./result";

export const evaluateChecks: Evaluation = async () => [];
