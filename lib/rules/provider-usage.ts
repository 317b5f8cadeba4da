// The `usage` of a model's reply, as each provider reports it.

import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { MAX_TOKENS } from "./fields";

export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  /** These two are parts of `inputTokens`. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** The part of `cacheWriteTokens` that is kept for an hour, which costs more. */
  cacheWriteHourTokens?: number;
}

const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** A figure that is no count is taken as not reported. */
const countOf = (value: Json | undefined): number | undefined =>
  typeof value === "number" && value >= 0 && value <= MAX_TOKENS ? Math.ceil(value) : undefined;

/** Chat Completions, Responses and embeddings. Undefined if no token is reported, as by servers that send zeros. */
export function openAiUsage(reported: Json | undefined): TokenUsage | undefined {
  const usage = fieldsOf(reported);
  const details = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const [input, output, total] = [
    countOf(usage.prompt_tokens ?? usage.input_tokens),
    countOf(usage.completion_tokens ?? usage.output_tokens) ?? 0,
    countOf(usage.total_tokens) ?? 0,
  ];
  const inputTokens = input ?? Math.max(0, total - output);
  // Some providers count reasoning only in the total, and bill it as output.
  const outputTokens = Math.max(output, total - inputTokens);
  if (inputTokens + outputTokens === 0) return undefined;
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens: countOf(details.cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWriteTokens: countOf(details.cache_write_tokens ?? usage.cache_creation_input_tokens),
  };
}

/** Iterations that the figures at the top leave out. */
const COUNTED_APART = new Set<Json | undefined>(["compaction", "advisor_message"]);

/** Anthropic's `input_tokens` leaves out what was read from the cache or written to it. */
export function anthropicUsage(reported: Json | undefined): TokenUsage | undefined {
  const usage = fieldsOf(reported);
  const iterations = Array.isArray(usage.iterations) ? usage.iterations.filter(isObject) : [];
  const parts = [usage, ...iterations.filter(({ type }) => COUNTED_APART.has(type))];
  const sum = (read: (part: JsonObject) => Json | undefined) =>
    parts.reduce((total, part) => total + (countOf(read(part)) ?? 0), 0);
  const cacheReadTokens = sum((part) => part.cache_read_input_tokens);
  const cacheWriteTokens = sum((part) => part.cache_creation_input_tokens);
  const hourTokens = sum((part) => fieldsOf(part.cache_creation).ephemeral_1h_input_tokens);
  const inputTokens = sum((part) => part.input_tokens) + cacheReadTokens + cacheWriteTokens;
  const outputTokens = sum((part) => part.output_tokens);
  if (inputTokens + outputTokens === 0) return undefined;
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    cacheWriteHourTokens: Math.min(hourTokens, cacheWriteTokens) || undefined,
  };
}

/** Gemini counts thinking, and what its own tools put in the prompt, apart. */
export function geminiUsage(reported: Json | undefined): TokenUsage | undefined {
  const usage = fieldsOf(reported);
  const count = (field: string) => countOf(usage[`${field}TokenCount`]) ?? 0;
  const [inputTokens, outputTokens] = [
    count("prompt") + count("toolUsePrompt"),
    count("candidates") + count("thoughts"),
  ];
  if (inputTokens + outputTokens === 0) return undefined;
  return { inputTokens, outputTokens, cacheReadTokens: countOf(usage.cachedContentTokenCount) };
}

/** Bedrock's Converse counts as Anthropic does. */
export const bedrockUsage = (usage: JsonObject): TokenUsage | undefined =>
  anthropicUsage({
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_input_tokens: usage.cacheReadInputTokens,
    cache_creation_input_tokens: usage.cacheWriteInputTokens,
  });
