// What every protocol refuses in a reply. Whatever two clients could read differently is refused.
import type { z } from "zod";
import { canonicalJson, isObject, type Json, type JsonObject, readJson, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { messageOf } from "@/lib/base/problem";
import { hidesKeys } from "@/lib/formats/conversation/hidden-keys";
import { type Item, isClientCall, type ToolCall, textsOf } from "@/lib/formats/conversation/item";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { TokenUsage } from "@/lib/rules/provider-usage";
import { MAX_PARTS_PER_REPLY, type Reply, unreadableReply, Withheld } from "./protocol";

const MAX_CAUSE_CHARS = 2000;

/** The data itself and no copy, so that a reader's edits reach the client. The schema must not transform. */
export function checked<Schema extends z.ZodType>(schema: Schema, data: unknown): z.output<Schema> {
  try {
    parse(schema, data);
  } catch (error) {
    throw unreadableReply(messageOf(error));
  }
  return data as z.output<Schema>;
}

export const unknownKind = (what: string, kind: unknown): Withheld =>
  unreadableReply(`Checksix does not know the ${what} ${writeJson(String(kind).slice(0, MAX_NAME_LENGTH))}.`);

export const endedEarly = (): Withheld => new Withheld("upstream_incomplete", "The upstream's stream ended early.");

/** For an error that came with a status of success. The provider's key must be masked already. */
export function upstreamError(error: Json): Withheld {
  const { message, code } = isObject(error) ? error : { message: error, code: undefined };
  const cause = typeof message === "string" ? `${message}${code ? ` (${writeJson(code)})` : ""}` : writeJson(error);
  return new Withheld("upstream_error", `The upstream answered with an error: ${cause.slice(0, MAX_CAUSE_CHARS)}`);
}

/** The error that a body reports: in `error`, as the body itself (vLLM, Mistral), or in a list of one (Gemini). */
export function errorIn(body: unknown): Json | undefined {
  if (Array.isArray(body)) return errorIn(body[0]);
  if (!isObject(body)) return undefined;
  const { error, choices, output, content, message, detail } = body;
  if (error) return error;
  if (Array.isArray(choices)) return choices.find(isObject)?.error || undefined;
  if (output || content) return undefined;
  return typeof message === "string" ? body : detail || undefined;
}

/** Undefined if it is not JSON. */
export function soundJson(text: string): Json | undefined {
  let value: Json;
  try {
    value = readJson(text);
  } catch {
    return undefined;
  }
  if (hidesKeys(text, value)) throw unreadableReply("an object repeats a key, or has `__proto__`.");
  return value;
}

export function upstreamJson(text: string): Json {
  const value = soundJson(text);
  if (value === undefined) throw unreadableReply("it is not JSON.");
  return value;
}

/** Equal for two spellings of the same arguments. */
export function argumentsKey(args: Json): string {
  const value = typeof args === "string" ? soundJson(args === "" ? "{}" : args) : args;
  return value === undefined ? `text ${args}` : canonicalJson(value);
}

export const callKey = ({ id, tool, args }: ToolCall): string => writeJson([id, tool, argumentsKey(args)]);

export const callsDiffer = (): Withheld => unreadableReply("a tool call differs between the stream and its repeat.");

export function checkCalls(calls: ToolCall[]): void {
  for (const { tool, args } of calls) {
    if (tool === "") throw unreadableReply("a tool call names no tool.");
    if (typeof args === "string") soundJson(args);
  }
}

export function checkSize({ calls, results = [], names = [] }: Reply): void {
  if (Math.max(calls.length, results.length, names.length) > MAX_PARTS_PER_REPLY)
    throw unreadableReply(`it has more than ${MAX_PARTS_PER_REPLY} calls, results or items.`);
}

/** The parts of a message that are only read or shown. */
const INERT_PART = /^(?:(?:\w+_)?(?:text|image|audio|file)|image_url|refusal|thinking|reasoning|reference)$/;

export function checkParts(content: Json | undefined): void {
  for (const part of [content].flat())
    if (isObject(part) && part.type !== undefined && !INERT_PART.test(String(part.type)))
      throw unknownKind("kind of content", part.type);
}

const OUTPUT_FIELDS = ["index", "output_index", "item", "content_block", "delta", "name", "arguments", "input"];

/** Neither is passed on. One that says nothing of the output need not cost the client its reply. */
export function unknownEvent(data: JsonObject): "dropped" {
  if (/call|tool/.test(String(data.type)) || OUTPUT_FIELDS.some((field) => field in data))
    throw unknownKind("event", data.type);
  return "dropped";
}

type Said = Pick<Reply, "text" | "calls" | "names" | "results">;

/** `separator` goes between its texts. `id` is the provider's for the whole reply. */
export function replyOf(items: Item[], separator: string, id?: Json): Said {
  return {
    text: textsOf(items, "assistant").join(separator),
    calls: items.filter(isClientCall),
    names: [...new Set([...(typeof id === "string" && id ? [id] : []), ...items.flatMap(({ names = [] }) => names)])],
    results: items.flatMap((item) => (item.kind === "result" && !item.isApproval ? [item] : [])),
  };
}

/** Reads a whole reply. If it is withheld, the error tells what it cost. */
export function wholeReply(
  body: unknown,
  usageOf: (usage: Json | undefined) => TokenUsage | undefined,
  read: (body: unknown) => Said,
): Reply {
  const { model, usage, status } = isObject(body) ? body : ({} as JsonObject);
  const error = errorIn(body);
  const paid = { model: typeof model === "string" ? model : undefined, usage: usageOf(usage) };
  try {
    const reply = { ...paid, ...read(body) };
    // A failed response has its error where its client looks for one.
    if (error && (reply.calls.length > 0 || (reply.text === "" && status !== "failed"))) throw upstreamError(error);
    checkCalls(reply.calls);
    return reply;
  } catch (thrown) {
    const withheld = error ? upstreamError(error) : thrown;
    // The words of a bare error are not the model's.
    if (withheld instanceof Withheld && (!error || paid.usage))
      withheld.reply = { ...paid, text: "", calls: [], writtenChars: writeJson(body).length };
    throw withheld;
  }
}
