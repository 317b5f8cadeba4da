import { toMicroUsd } from "./fields";
import type { Policy } from "./policy/schema";
import type { Step } from "./step";

export type Cost = { tokens: number; microUsd: number };

export const NO_COST: Cost = { tokens: 0, microUsd: 0 };

/** A `decide`'s estimate, or any other step's usage. A figure that the step does not give is left out. */
export function statedCost(step: Step, _policy: Policy): Partial<Cost> {
  if (step.stage === "observe") return {};
  const { tokens, usd, inputTokens, outputTokens } = (step.stage === "decide" ? step.estimate : step.usage) ?? {};
  const split =
    inputTokens === undefined && outputTokens === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
  return { tokens: tokens ?? split, microUsd: usd === undefined ? undefined : toMicroUsd(usd) };
}
