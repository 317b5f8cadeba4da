// What one span shows of its run. Each thing is named by its content, so that every span which repeats it agrees.
import { canonicalJson, isObject, type Json, type JsonObject, readJsonOr, textOf } from "@/lib/base/json";
import { isProblem } from "@/lib/base/problem";
import { readMessage } from "@/lib/formats/conversation/formats";
import { genAi } from "@/lib/formats/conversation/gen-ai";
import type { Item, ToolCall, ToolResult, Words } from "@/lib/formats/conversation/item";
import { nameIn, resultIn } from "@/lib/formats/conversation/reading";
import { openAiUsage, type TokenUsage } from "@/lib/rules/provider-usage";
import type { Span } from "./spans";

export type Digest = (text: string) => string;

export type Sighting = {
  key: string;
  at: number /** An earlier span may have shown it, in any trace. */;
  isHistory?: boolean;
} & (
  | { kind: "words"; words: Words; callsTool: boolean }
  | { kind: "call"; call: ToolCall }
  /** `of` is the key of a call. */
  | { kind: "result"; of: string; result: ToolResult }
  | { kind: "model"; provider?: string; model?: string; usage?: TokenUsage; error?: string }
  /** A tool's own span. It has `args` and a `resultKey` only where content is captured. */
  | { kind: "tool"; tool: string; of?: string; args?: Json; resultKey?: string; result: ToolResult }
);

const MODEL_OPERATIONS = new Set(["chat", "text_completion", "generate_content", "embeddings"]);
const INDEXED = /^(prompt|completion)\.(\d+)\.(?:tool_calls\.(\d+)\.)?(\w+)$/;

/** Attributes cannot nest in every SDK, so these may be JSON as text. */
const parsed = (value: Json | undefined) => (typeof value === "string" ? readJsonOr(value, value) : value);

/** The older form, with an attribute for each field: `gen_ai.prompt.0.content`. */
function indexedMessages({ attributes }: Span, side: "prompt" | "completion"): JsonObject[] {
  const messages: Record<string, { fields: JsonObject; calls: Record<string, JsonObject> }> = {};
  for (const [name, value] of attributes) {
    const [, its, index = "", call, field = ""] = INDEXED.exec(name) ?? [];
    if (its !== side) continue;
    messages[index] ??= { fields: { role: side === "prompt" ? "user" : "assistant", content: "" }, calls: {} };
    const { fields, calls } = messages[index];
    if (call === undefined) fields[field] = value;
    else calls[call] = { ...calls[call], [field]: value };
  }
  return Object.values(messages).map(({ fields, calls }) => ({ ...fields, tool_calls: Object.values(calls) }));
}

/** What cannot be read as a message, such as JSON that an exporter cut short, is still checked as text. */
function itemsOf(message: Json, speaker: "user" | "assistant"): Item[] {
  try {
    if (isObject(message)) return Array.isArray(message.parts) ? genAi.read(message) : readMessage(message);
  } catch (error) {
    if (!isProblem(error)) throw error;
  }
  return [{ kind: speaker, text: textOf(message) }];
}

function messagesOf(span: Span, side: "input" | "output"): Item[][] {
  const given = parsed(span.attributes.get(`${side}.messages`));
  const messages = given ? [given].flat() : indexedMessages(span, side === "input" ? "prompt" : "completion");
  return messages.map((message) => itemsOf(message, side === "input" ? "user" : "assistant"));
}

/** Ids repeat in real runs, so the calls of one id are counted. Some providers give no id. */
const callKey = (digest: Digest, id: string, tool: string, nth = 1) => digest(canonicalJson(["call", id, tool, nth]));

/** A tool's span and the model's input may have the same result, as data and as JSON text. */
const resultKey = (digest: Digest, call: string, { output }: ToolResult) =>
  digest(canonicalJson(["result", call, parsed(output)]));

function conversationIn(span: Span, digest: Digest): [inputs: Sighting[], outputs: Sighting[]] {
  const [at, counts, waiting] = [span.endedAt, new Map<string, number>(), new Map<string, string[]>()];
  const nth = (name: string) => counts.set(name, (counts.get(name) ?? 0) + 1).get(name);

  function sightingOf(item: Item, callsTool: boolean): Sighting {
    if (item.kind === "call") {
      const id = item.id || canonicalJson(parsed(item.args));
      const key = callKey(digest, id, item.tool, nth(`call ${id} ${item.tool}`));
      waiting.set(item.id || item.tool, [...(item.id ? [] : (waiting.get(item.tool) ?? [])), key]);
      return { kind: "call", key, at, call: item };
    }
    if (item.kind === "result") {
      const of = waiting.get(item.callId)?.shift() ?? callKey(digest, item.callId, item.tool ?? "");
      return { kind: "result", key: resultKey(digest, of, item), at, of, result: item };
    }
    const said = digest(`${item.kind} ${item.text.trim()}`);
    return { kind: "words", key: digest(`${said} ${nth(said)}`), at, words: item, callsTool };
  }
  function sightingsOf(items: Item[]): Sighting[] {
    const callsTool = items.some(({ kind }) => kind === "call");
    return items.filter((item) => !("text" in item) || item.text.trim()).map((item) => sightingOf(item, callsTool));
  }

  const system = genAi.read({ role: "system", parts: parsed(span.attributes.get("system_instructions")) });
  const inputs = messagesOf(span, "input");
  const replied = inputs.findLastIndex((items) => items.some(({ kind }) => kind === "assistant" || kind === "call"));
  const told = [system, ...inputs].flatMap((items, index) =>
    sightingsOf(items).map((each) => ({ ...each, isHistory: index <= replied + 1 && items[0]?.kind !== "system" })),
  );
  return [told, messagesOf(span, "output").flatMap(sightingsOf)];
}

function usageIn({ attributes }: Span): TokenUsage | undefined {
  const count = (...names: string[]) =>
    names.map((name) => parsed(attributes.get(`usage.${name}`))).find((value) => value !== undefined);
  return openAiUsage({
    input_tokens: count("input_tokens", "prompt_tokens"),
    output_tokens: count("output_tokens", "completion_tokens"),
    input_tokens_details: {
      cached_tokens: count("cache_read.input_tokens", "cache_read_input_tokens"),
      cache_write_tokens: count("cache_write.input_tokens", "cache_creation.input_tokens"),
    },
  });
}

export function sightingsIn(span: Span, digest: Digest): Sighting[] {
  const { attributes, endedAt: at, error } = span;
  const named = (...names: string[]) => names.map((name) => nameIn(attributes.get(name))).find(Boolean);
  const [operation, tool, key] = [named("operation.name"), named("tool.name"), digest(`span ${span.id}`)];
  if (operation === "execute_tool" || (!operation && tool)) {
    const [id, output, name = "(unnamed)"] = [named("tool.call.id"), attributes.get("tool.call.result"), tool];
    const of = id && callKey(digest, id, name);
    const result = resultIn({ content: output ?? error, ok: error === undefined ? undefined : false }, id);
    const shown = output === undefined ? undefined : resultKey(digest, of ?? key, result);
    return [
      { kind: "tool", key, at, tool: name, of, args: attributes.get("tool.call.arguments"), resultKey: shown, result },
    ];
  }
  const [inputs, outputs] = conversationIn(span, digest);
  const [model, usage] = [named("response.model", "request.model"), usageIn(span)];
  // The span of an agent in this process sums up the calls under it.
  const callsModel = operation ? MODEL_OPERATIONS.has(operation) || (span.isClient && usage) : model;
  if (!callsModel) return [...inputs, ...outputs];
  return [
    ...inputs,
    { kind: "model", key, at, provider: named("provider.name", "system"), model, usage, error },
    ...outputs,
  ];
}
