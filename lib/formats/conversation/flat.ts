// Chat Completions as logs and data sets write it: calls may be flat, and fields go by other names.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { invalid } from "@/lib/base/problem";
import { readChatMessage } from "./chat";
import { textIn, typeOf } from "./content";
import type { Item, MessageFormat } from "./item";
import { nameIn, otherFields } from "./reading";

const ROLE = /^(?:system|developer|user|assistant|tool|function)$/;
const CALLS_FIELD = /(?:tool|function)_?(?:calls?|invocations|uses?|results?)$/i;

const isFilled = (value: Json | undefined): boolean =>
  typeof value === "object" && value !== null
    ? Object.keys(value).length > 0
    : typeof value === "string" && value !== "";

const holdsCalls = (key: string, value: Json | undefined): boolean =>
  CALLS_FIELD.test(key)
    ? isFilled(value)
    : isObject(value) && Object.entries(value).some(([inner, item]) => holdsCalls(inner, item));

const isForeign = (part: Json | undefined): boolean =>
  isObject(part) &&
  (/^tool-|^dynamic-tool$/.test(typeOf(part)) ||
    ["toolUse", "toolResult", "functionCall", "functionResponse"].some((field) => field in part));

/** Where other formats keep their text and calls. Passing over them would report as clean what was never read. */
function unreadField(message: JsonObject, items: Item[]): string | undefined {
  const { content, parts, tool_calls: calls } = message;
  const repeatsContent = (part: Json | undefined) =>
    !isForeign(part) && textIn(content).includes(isObject(part) ? textIn(part.text) : textIn(part));
  if (parts && !(content && [parts].flat().every(repeatsContent))) return "parts";
  if (calls && ![calls].flat().every(isObject)) return "tool_calls";
  if (Array.isArray(content) && content.some(isForeign)) return "content";
  // A copy of calls that were read, such as the provider's raw answer, adds nothing.
  if (isFilled(calls) || items.some((item) => !("text" in item))) return undefined;
  const others = Object.entries(otherFields(message) ?? {});
  const wasRead = "content" in message || items.some((item) => "text" in item && item.text.trim() !== "");
  return (others.find(([k, v]) => holdsCalls(k, v)) ?? others.find(([, value]) => !wasRead && isFilled(value)))?.[0];
}

function asChatCall(given: JsonObject): JsonObject {
  const call = [given.function, given.custom].find(isObject) ?? given;
  const args = call.arguments ?? call.input ?? call.args ?? call.parameters ?? otherFields(call);
  const namespace = call.namespace ?? given.namespace ?? given.toolset_name;
  return { id: given.call_id ?? given.id, function: { name: call.name, namespace, arguments: args } };
}

const isCallPart = (part: Json | undefined): part is JsonObject =>
  isObject(part) && /(?:_call|tool_use)$/.test(typeOf(part));

function asChatMessage(message: JsonObject): JsonObject {
  const { role, content, tool_calls, function_call, tool_call_id, tool_use_id, call_id, id } = message;
  if (role === "tool" || role === "function")
    return { ...message, tool_call_id: tool_call_id ?? tool_use_id ?? call_id ?? id };
  const parts = [content ?? message.text ?? ""].flat();
  if (role !== "assistant") return { ...message, content: parts };
  const calls = [...parts.filter(isCallPart), tool_calls, function_call].flat().filter(isObject).map(asChatCall);
  return { ...message, content: parts.filter((part) => !isCallPart(part)), tool_calls: calls, function_call: null };
}

export const flat: MessageFormat = {
  recognises: ({ role }) => ROLE.test(nameIn(role)),
  read(message) {
    const items = readChatMessage(asChatMessage(message));
    const unread = unreadField(message, items);
    if (unread) throw invalid("", `has \`${unread}\` in a form that is not OpenAI's or Anthropic's`);
    // The user may have tools too. The agent neither calls those nor sees their results.
    return items.filter(({ kind }) => kind !== "result" || message.requestor !== "user");
  },
};
