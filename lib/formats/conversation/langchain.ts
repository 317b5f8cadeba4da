// A message of LangChain: its plain fields, or those wrapped by `messages_to_dict` or by `dumpd` and `toJSON`.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { Dialect } from "./item";
import { nameIn } from "./reading";

const KIND = /^(human|ai|system|tool|function|chat|generic)(?:message(?:chunk)?)?$/i;

const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

function unwrapped(message: JsonObject): { kind?: string; fields: JsonObject } {
  const [name, fields] = message.lc ? [listOf(message.id).at(-1), message.kwargs] : [message.type, message.data];
  return { kind: KIND.exec(nameIn(name))?.[1]?.toLowerCase(), fields: isObject(fields) ? fields : message };
}

function usageOf({ input_token_details, ...totals }: JsonObject): JsonObject {
  const { cache_read, cache_creation } = fieldsOf(input_token_details);
  return { ...totals, input_tokens_details: { cached_tokens: cache_read, cache_write_tokens: cache_creation } };
}

function replyOf({ content, tool_calls, invalid_tool_calls, usage_metadata, ...rest }: JsonObject): JsonObject {
  const [raw, metadata] = [fieldsOf(rest.additional_kwargs), fieldsOf(rest.response_metadata)];
  const calls = [...listOf(tool_calls), ...listOf(invalid_tool_calls)];
  // The provider's own form of each call may stand beside LangChain's.
  const ids = new Set(calls.map((call) => fieldsOf(call).id));
  const isRepeat = (part: Json) => isObject(part) && "name" in part && ids.has(part.call_id ?? part.id);
  return {
    content: Array.isArray(content) ? content.filter((part) => !isRepeat(part)) : content,
    tool_calls: calls.length > 0 ? calls : raw.tool_calls,
    function_call: calls.length > 0 ? undefined : raw.function_call,
    refusal: raw.refusal,
    reasoning_content: raw.reasoning_content,
    model: metadata.model_name ?? metadata.model,
    usage: isObject(usage_metadata) ? usageOf(usage_metadata) : metadata.token_usage,
  };
}

export const langChain: Dialect = {
  recognises(message) {
    const { kind, fields } = unwrapped(message);
    // One that has a role of its own reads as it is.
    return kind !== undefined && "content" in fields && !("role" in message);
  },
  translate(message) {
    const { kind, fields } = unwrapped(message);
    const { content, name, tool_call_id, status, role, timestamp } = fields;
    if (kind === "ai") return { role: "assistant", timestamp, ...replyOf(fields) };
    if (kind === "tool" || kind === "function") return { role: "tool", timestamp, content, name, tool_call_id, status };
    return { role: role ?? kind, timestamp, content };
  },
};
