// How the AI SDK's prompts and replies are read. Versions 6 and 7 agree on all that is used here.
import type { LanguageModelMiddleware } from "ai";
import type { Item } from "./adapter/reading.js";
import type { Figures, Reply } from "./adapter/reply.js";
import { writeJson } from "./json.js";

export type ModelCall = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Generated = Awaited<ReturnType<ModelCall["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<ModelCall["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;

type Output = Extract<ModelCall["params"]["prompt"][number]["content"][number], { type: "tool-result" }>["output"];

function textOf(output: Output): string {
  if (output.type === "execution-denied") return output.reason ?? "";
  if (output.type === "content") return output.value.map((part) => (part.type === "text" ? part.text : "")).join("\n");
  return output.type === "text" || output.type === "error-text" ? output.value : writeJson(output.value);
}

export const itemsOf = ({ prompt }: ModelCall["params"]): Item[] =>
  prompt.flatMap(({ role, content }): Item[] => {
    if (role === "system") return [{ role, content }];
    if (role === "tool")
      return content.flatMap((part) =>
        part.type === "tool-result"
          ? [{ role, content: part.output, text: textOf(part.output), callId: part.toolCallId }]
          : [],
      );
    const texts = content.flatMap((part) => (part.type === "text" ? [part.text] : []));
    const calls = content.flatMap((part): Item[] =>
      part.type === "tool-call" && !part.providerExecuted
        ? [{ role: "call", id: part.toolCallId, tool: part.toolName, args: writeJson(part.input) }]
        : [],
    );
    return [{ role, content: texts.join(role === "user" ? "\n" : "") }, ...calls];
  });

const countOf = (value: unknown) => (Number.isSafeInteger(value) ? Number(value) : undefined);

export function figuresOf({
  inputTokens: input,
  outputTokens: output,
  raw,
}: Partial<Generated["usage"]> = {}): Figures {
  return {
    inputTokens: input?.total,
    outputTokens: output?.total,
    cacheReadTokens: input?.cacheRead,
    cacheWriteTokens: input?.cacheWrite,
    // The AI SDK has no field for these two, so they are read from the provider's own figures.
    cacheWriteHourTokens: countOf(Object(raw?.cache_creation).ephemeral_1h_input_tokens),
    tokens: countOf(raw?.total_tokens),
  };
}

/** True if the part must wait until the reply is recorded. */
export function addPart(reply: Reply, part: StreamPart | Generated["content"][number]): boolean {
  if (part.type === "text") reply.text += part.text;
  else if (part.type === "text-delta") reply.text += part.delta;
  else if (part.type === "reasoning") reply.reasoning += part.text;
  else if (part.type === "reasoning-delta") reply.reasoning += part.delta;
  else if (part.type === "tool-input-delta") reply.inputs.set(part.id, (reply.inputs.get(part.id) ?? "") + part.delta);
  else if (part.type === "tool-call") reply.addCall(part.toolCallId, part.toolName, part.input);
  else if (part.type === "tool-result") reply.addFound(part.result);
  else if (part.type === "finish") reply.used = figuresOf(part.usage);
  return part.type === "tool-call" || part.type === "finish";
}
