import { MAX_USD, toMicroUsd } from "./fields";
import type { Policy } from "./policy/schema";
import { priceOf } from "./prices";
import type { Step } from "./step";

export type Cost = { tokens: number; microUsd: number };

export const NO_COST: Cost = { tokens: 0, microUsd: 0 };

/** Of tokens that a step does not split into input and output. */
const ASSUMED_INPUT_SHARE = 0.75;

/** A `decide`'s estimate, or any other step's usage. A figure that is neither given nor can be priced is left out. */
export function statedCost(step: Step, policy: Policy): Partial<Cost> {
  if (step.stage === "observe") return {};
  const {
    tokens: total,
    usd,
    inputTokens,
    outputTokens,
  } = (step.stage === "decide" ? step.estimate : step.usage) ?? {};
  const split =
    inputTokens === undefined && outputTokens === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
  const tokens = total ?? split;
  if (usd !== undefined) return { tokens, microUsd: toMicroUsd(usd) };
  if (tokens === undefined) return {};
  const rest = Math.max(0, tokens - (split ?? 0));
  const restAsInput = split === undefined ? rest * ASSUMED_INPUT_SHARE : inputTokens === undefined ? rest : 0;
  const [input, output] = [(inputTokens ?? 0) + restAsInput, (outputTokens ?? 0) + rest - restAsInput];
  const price = priceOf(step, input, policy);
  const microUsd = price && Math.min(toMicroUsd(MAX_USD), Math.round(input * price.input + output * price.output));
  return { tokens, microUsd };
}
