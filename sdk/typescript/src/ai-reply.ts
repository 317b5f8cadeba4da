// What a model of the AI SDK has written so far, and what that cost.
import type { LanguageModelMiddleware } from "ai";
import { estimateTokens } from "./estimate.js";
import type { Usage } from "./types.js";

type ModelCall = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
export type Model = ModelCall["model"];
export type Params = ModelCall["params"];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<Model["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;

/** Pictures and sealed pages come as base64. */
const ENCODED = /^[\w+/=-]{256,}$/;
const unlessEncoded = (_key: string, value: unknown) => (typeof value === "string" && ENCODED.test(value) ? "" : value);

export class Reply {
  text = "";
  readonly toolCalls: string[] = [];
  /** The results of tools that the provider ran. */
  readonly found: object[] = [];
  used: Generated["usage"] | undefined;
  #reasoning = "";
  readonly #inputs = new Map<string, string>();

  constructor(private readonly params: Params) {}

  add(part: StreamPart | Generated["content"][number]): void {
    if (part.type === "text") this.text += part.text;
    else if (part.type === "text-delta") this.text += part.delta;
    else if (part.type === "reasoning") this.#reasoning += part.text;
    else if (part.type === "reasoning-delta") this.#reasoning += part.delta;
    else if (part.type === "tool-input-delta")
      this.#inputs.set(part.id, (this.#inputs.get(part.id) ?? "") + part.delta);
    else if (part.type === "tool-call") {
      this.toolCalls.push(part.toolName);
      this.#inputs.set(part.toolCallId, part.input);
    } else if (part.type === "tool-result")
      this.found.push({ result: JSON.parse(JSON.stringify(part.result ?? null, unlessEncoded)) });
    else if (part.type === "finish") this.used = part.usage;
  }

  /** It is text alone, so far. */
  get isAnswer(): boolean {
    return this.text !== "" && this.#inputs.size === 0;
  }

  /** The provider's figures where it gave them, and an estimate of the rest. */
  get usage(): Usage {
    const { inputTokens: input, outputTokens: output, raw } = this.used ?? {};
    const inputTokens = input?.total || estimateTokens([this.params.prompt, this.params.tools]);
    const written = output?.total || estimateTokens([this.text, this.#reasoning, ...this.#inputs.values()]);
    const estimated = inputTokens !== input?.total || written !== (output?.total ?? 0);
    // The AI SDK has no field for these two, so they are read from the provider's own figures.
    const { total_tokens: total, cache_creation: created } = raw ?? {};
    const forAnHour = (created as { ephemeral_1h_input_tokens?: unknown } | null)?.ephemeral_1h_input_tokens;
    return {
      inputTokens,
      outputTokens: Number.isSafeInteger(total) ? Math.max(written, Number(total) - inputTokens) : written,
      cacheReadTokens: input?.cacheRead,
      cacheWriteTokens: input?.cacheWrite,
      cacheWriteHourTokens: Number.isSafeInteger(forAnHour) ? Number(forAnHour) : undefined,
      estimated: estimated || undefined,
    };
  }
}
