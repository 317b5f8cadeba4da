// Reads the messages of every supported format into one shape.

import { isObject, type Json, type JsonObject, readJson, textOf } from "@/lib/base/json";
import { textIn, typeOf } from "@/lib/formats/conversation/content";
import { toolFailed } from "@/lib/rules/tool-failure";

export type Turn =
  | { kind: "system" | "user" | "assistant" | "reasoning" | "listing"; text: string }
  | { kind: "call"; callId: string | undefined; tool: string | undefined; args: Json }
  | {
      kind: "result";
      callId: string | undefined;
      tool: string | undefined;
      output: Json;
      ok: boolean;
      running?: boolean;
    };

export const nameIn = (value: Json | undefined): string | undefined =>
  (typeof value === "string" && value !== "") || typeof value === "number" || typeof value === "bigint"
    ? String(value)
    : undefined;

const SPEAKERS = new Map<string, "system" | "user" | "assistant">([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
]);

/** Responses items and Anthropic blocks, such as `function_call`, `mcp_tool_use` and `web_search_tool_result`. */
const CALL_TYPE = /(?:_call|tool_use|^mcp_approval_request)$/;
const RESULT_TYPE = /(?:_call_output|tool_result|^tool_search_output)$/;
const OTHER_TYPE = /^(?:reasoning|compaction|item_reference|mcp_list_tools|mcp_approval_response)$/;

export function isMessage(value: unknown): value is JsonObject {
  // A conversation may have a `role` of its own.
  if (!isObject(value) || Array.isArray(value.messages)) return false;
  const type = typeOf(value);
  return "role" in value || [CALL_TYPE, RESULT_TYPE, OTHER_TYPE].some((is) => is.test(type));
}

/** Arguments that are not JSON stay text, for the checks to judge. */
function argsIn(given: Json | undefined): Json {
  if (typeof given !== "string") return given ?? {};
  try {
    return given.trim() === "" ? {} : readJson(given);
  } catch {
    return given;
  }
}

const callIdOf = (item: JsonObject) =>
  nameIn(item.tool_call_id ?? item.tool_use_id ?? item.call_id ?? item.approval_request_id ?? item.id);

/** The fields that say which call an item is and how it went, and nothing else. */
const LABEL = /^(?:type|role|name|status|ok|is_?error|requestor|timestamp|turn_idx|cache_control|(?:\w+_)?id)$/i;
const RESULT_FIELDS = ["content", "output", "outputs", "results", "result", "tools"];
const CARRIED = ["model", "usage", "cost", "error", "namespace", "toolset_name", "server_label", "execution"];

/** What an item holds under names of its own, such as the `code` of a `code_interpreter_call`. */
function restOf(item: JsonObject): JsonObject | undefined {
  const rest = Object.entries(item).filter(
    ([key, value]) => value !== null && !LABEL.test(key) && !RESULT_FIELDS.includes(key) && !CARRIED.includes(key),
  );
  return rest.length > 0 ? Object.fromEntries(rest) : undefined;
}

function callIn(item: JsonObject): Turn {
  const call = [item.function, item.custom].find(isObject) ?? item;
  const builtIn = /^(?!function_|tool_call|custom_tool_)(\w+)_call$/.exec(typeOf(item))?.[1];
  const given = call.arguments ?? call.input ?? call.args ?? call.action ?? call.actions ?? call.operation;
  const [name, namespace] = [nameIn(call.name), nameIn(item.namespace ?? item.toolset_name ?? item.server_label)];
  const tool = name && namespace ? `${namespace}.${name}` : (name ?? builtIn);
  return { kind: "call", callId: callIdOf(item), tool, args: argsIn(given ?? call.parameters ?? restOf(call)) };
}

const PART_TYPE = /^(?:(?:input_|output_)?(?:text|image|audio|file)|image_url|document|resource)$/;
const isPart = (value: Json): boolean => isObject(value) && PART_TYPE.test(typeOf(value));
const isGiven = (value: Json | undefined): value is Json => value !== undefined && value !== null && value !== "";

function outputIn(item: JsonObject): Json {
  // The `result` of an image tool is the image.
  const fields = item.type === "image_generation_call" ? [] : RESULT_FIELDS;
  const error = typeof item.error === "boolean" ? undefined : item.error;
  const given = [...fields.map((field) => item[field]), item.structuredContent, error].filter(isGiven);
  const outputs = given.map((value) => (Array.isArray(value) && value.some(isPart) ? textIn(value) : value));
  if (outputs.length > 1) return outputs.map(textOf).join("\n");
  return outputs[0] ?? (CALL_TYPE.test(typeOf(item)) || "content" in item ? undefined : restOf(item)) ?? "";
}

function resultIn(item: JsonObject): Turn {
  const running = item.type === "tool_result" && item.status === "running";
  const [callId, tool] = [callIdOf(item), nameIn(item.name)];
  return { kind: "result", callId, tool, output: outputIn(item), ok: !toolFailed(item), running };
}

function turnsOfItem(item: JsonObject): Turn[] | undefined {
  const type = typeOf(item);
  if (RESULT_TYPE.test(type)) return [resultIn(item)];
  if (type === "reasoning" || type === "thinking" || type === "compaction") {
    return [
      { kind: "reasoning", text: textIn([item.thinking ?? item.text ?? "", item.summary ?? "", item.content ?? ""]) },
    ];
  }
  if (type === "mcp_list_tools") return [{ kind: "listing", text: textOf(item.tools) }];
  if (type === "mcp_approval_response" && item.approve === false)
    return [resultIn({ ...item, error: item.reason || "The call was not approved." })];
  if (!CALL_TYPE.test(type)) return OTHER_TYPE.test(type) ? [] : undefined;
  // A tool that the provider ran has its result in the same item.
  const ranByProvider = item.call_id === undefined && (item.output ?? item.error ?? item.status) !== undefined;
  const holdsResult = ranByProvider || RESULT_FIELDS.some((field) => isGiven(item[field]));
  return holdsResult ? [callIn(item), resultIn(item)] : [callIn(item)];
}

function turnsOfSpeaker(kind: "system" | "user" | "assistant", message: JsonObject): Turn[] {
  const turns: Turn[] = [];
  const thought = message.reasoning_content || message.reasoning || message.thinking;
  const thoughts = thought ? [thought].flat() : [message.thinking_blocks ?? message.reasoning_details ?? []].flat();
  const texts = thoughts.map((part) => (isObject(part) ? (part.thinking ?? part.summary ?? part) : part));
  turns.push({ kind: "reasoning", text: textIn(texts) });
  const spoken = isObject(message.audio) ? message.audio.transcript : undefined;
  for (const part of [message.content ?? message.text, message.refusal, spoken].flat().filter(isGiven)) {
    const [inner, last] = [isObject(part) ? turnsOfItem(part) : undefined, turns.at(-1)];
    if (inner) turns.push(...inner);
    else if (last?.kind === kind) last.text = textIn([last.text, part]);
    else turns.push({ kind, text: textIn(part) });
  }
  if (kind !== "assistant") return turns;
  return turns.concat([message.tool_calls, message.function_call].flat().filter(isObject).map(callIn));
}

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
export function unreadPartOf(message: JsonObject, turns: Turn[]): string | undefined {
  const { role, content, parts, tool_calls: calls } = message;
  const repeatsContent = (part: Json | undefined) =>
    !isForeign(part) && textIn(content).includes(isObject(part) ? textIn(part.text) : textIn(part));
  if (parts && !(content && [parts].flat().every(repeatsContent))) return "parts";
  if (calls && ![calls].flat().every(isObject)) return "tool_calls";
  if (Array.isArray(content) && content.some(isForeign)) return "content";
  if (!SPEAKERS.has(String(role).trim().toLowerCase()) || isFilled(calls)) return undefined;
  const others = Object.entries(restOf(message) ?? {});
  // A copy of calls that were read, such as the provider's raw answer, adds nothing.
  const hidden = turns.some(({ kind }) => kind === "call") ? undefined : others.find(([k, v]) => holdsCalls(k, v));
  if (hidden || turns.length > 0 || "content" in message) return hidden?.[0];
  return others.find(([, value]) => isFilled(value))?.[0];
}

/** One message of OpenAI chat, Anthropic or the flat form, or one Responses item. Undefined if it is none of them. */
export function turnsOf(message: JsonObject): Turn[] | undefined {
  const role = nameIn(message.role)?.trim().toLowerCase();
  // In the flat form the user may have tools too. The agent neither calls those nor sees their results.
  if (role === "tool" || role === "function") return message.requestor === "user" ? [] : [resultIn(message)];
  const speaker = role === undefined ? undefined : SPEAKERS.get(role);
  const turns = speaker ? turnsOfSpeaker(speaker, message) : turnsOfItem(message);
  return turns?.filter((turn) => !("text" in turn) || turn.text.trim() !== "");
}
