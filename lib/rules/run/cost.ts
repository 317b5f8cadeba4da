import { MAX_USD, toMicroUsd } from "../fields";
import type { Policy } from "../policy/schema";
import type { Step, Usage } from "../step";
import type { StepHead } from "../step-head";
import { priceOf } from "./prices";

export type Cost = { tokens: number; microUsd: number };

export const NO_COST: Cost = { tokens: 0, microUsd: 0 };

/** Of tokens that a step does not split into input and output. */
const ASSUMED_INPUT_SHARE = 0.75;

function pricedUsage(
  step: Exclude<StepHead, { stage: "observe" }>,
  usage: Usage,
  tokens: number,
  policy: Policy,
): number | undefined {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteHourTokens = 0 } = usage;
  const cacheWriteTokens = Math.max(usage.cacheWriteTokens ?? 0, cacheWriteHourTokens);
  const input =
    inputTokens ?? (outputTokens === undefined ? tokens * ASSUMED_INPUT_SHARE : Math.max(0, tokens - outputTokens));
  const output = Math.max(outputTokens ?? 0, tokens - input);
  const price = priceOf(step, input, policy);
  if (!price) return undefined;
  const { cacheRead = price.input, cacheWrite = price.input, cacheWriteHour = cacheWrite } = price;
  const microUsd =
    Math.max(0, input - cacheReadTokens - cacheWriteTokens) * price.input +
    cacheReadTokens * cacheRead +
    (cacheWriteTokens - cacheWriteHourTokens) * cacheWrite +
    cacheWriteHourTokens * cacheWriteHour +
    output * price.output;
  return Math.min(toMicroUsd(MAX_USD), Math.round(microUsd));
}

/** A `decide`'s estimate, or any other step's usage. A figure that is neither given nor can be priced is left out. */
export function statedCost(step: Step | StepHead, policy: Policy): Partial<Cost> {
  if (step.stage === "observe") return {};
  const usage = (step.stage === "decide" ? step.estimate : step.usage) ?? {};
  const { usd, inputTokens, outputTokens } = usage;
  const split = (inputTokens ?? outputTokens) === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
  const tokens = usage.tokens ?? split;
  if (usd !== undefined) return { tokens, microUsd: toMicroUsd(usd) };
  return { tokens, microUsd: tokens === undefined ? undefined : pricedUsage(step, usage, tokens, policy) };
}
