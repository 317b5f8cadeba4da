// Reads the messages of every supported format into one shape.

import { isObject, type Json, type JsonObject } from "@/lib/rules/json";
import { toolFailed } from "@/lib/rules/tool-failure";
import { textIn, typeOf } from "./content";

export type Turn =
  | { kind: "system" | "user" | "assistant" | "reasoning"; text: string }
  | { kind: "call"; callId: string | undefined; tool: string | undefined; args: Json }
  | { kind: "result"; callId: string | undefined; tool: string | undefined; output: Json; ok: boolean };

export const nameIn = (value: Json | undefined): string | undefined =>
  (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;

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
const CALL_TYPE = /(?:_call|tool_use)$/;
const RESULT_TYPE = /(?:_call_output|tool_result)$/;
/** Items that say nothing about what the agent saw or did. */
const SILENT_TYPE = /^(?:item_reference|compaction|mcp_list_tools|mcp_approval_re(?:quest|sponse))$/;

export function isMessage(value: unknown): value is JsonObject {
  // A conversation may have a `role` of its own.
  if (!isObject(value) || Array.isArray(value.messages)) return false;
  const type = typeOf(value);
  return "role" in value || type === "reasoning" || [CALL_TYPE, RESULT_TYPE, SILENT_TYPE].some((is) => is.test(type));
}

/** Arguments that are not JSON stay text, for the checks to judge. */
function argsIn(given: Json | undefined): Json {
  if (typeof given !== "string") return given ?? {};
  try {
    return given.trim() === "" ? {} : JSON.parse(given);
  } catch {
    return given;
  }
}

function callIn(item: JsonObject): Turn {
  const call = [item.function, item.custom].find(isObject) ?? item;
  const builtIn = /^(?!function_|tool_|custom_tool_)(\w+)_call$/.exec(typeOf(item))?.[1];
  const args = argsIn(call.arguments ?? call.input ?? call.args ?? call.action);
  return { kind: "call", callId: nameIn(item.call_id ?? item.id), tool: nameIn(call.name) ?? builtIn, args };
}

const PART_TYPE = /^(?:(?:input_|output_)?(?:text|image|audio|file)|image_url|document|resource)$/;
const isPart = (value: Json): boolean => isObject(value) && PART_TYPE.test(typeOf(value));

function resultIn(item: JsonObject): Turn {
  const given =
    item.content ?? item.output ?? item.results ?? (isObject(item.error) ? item.error : nameIn(item.error)) ?? "";
  const output = Array.isArray(given) && given.length > 0 && given.every(isPart) ? textIn(given) : given;
  const callId = nameIn(item.tool_call_id ?? item.tool_use_id ?? item.call_id ?? item.id);
  return { kind: "result", callId, tool: nameIn(item.name), output, ok: !toolFailed(item) };
}

function turnsOfItem(item: JsonObject): Turn[] | undefined {
  const type = typeOf(item);
  if (RESULT_TYPE.test(type)) return [resultIn(item)];
  if (type === "reasoning" || type === "thinking") {
    return [
      { kind: "reasoning", text: textIn([item.thinking ?? item.text ?? "", item.summary ?? "", item.content ?? ""]) },
    ];
  }
  if (!CALL_TYPE.test(type)) return SILENT_TYPE.test(type) ? [] : undefined;
  // A tool that the provider ran has its result in the same item.
  const ranByProvider = item.call_id === undefined && (item.output ?? item.error ?? item.status) !== undefined;
  return ranByProvider ? [callIn(item), resultIn(item)] : [callIn(item)];
}

function turnsOfSpeaker(kind: "system" | "user" | "assistant", message: JsonObject): Turn[] {
  const turns: Turn[] = [];
  const thought = message.reasoning_content ?? message.reasoning;
  if (typeof thought === "string") turns.push({ kind: "reasoning", text: thought });
  for (const part of [message.content ?? message.refusal ?? []].flat()) {
    const [inner, last] = [isObject(part) ? turnsOfItem(part) : undefined, turns.at(-1)];
    if (inner) turns.push(...inner);
    else if (last?.kind === kind) last.text = textIn([last.text, part]);
    else turns.push({ kind, text: textIn(part) });
  }
  if (kind !== "assistant") return turns;
  return turns.concat([message.tool_calls, message.function_call].flat().filter(isObject).map(callIn));
}

/** Where other formats keep their text and calls. Passing over them would report as clean what was never read. */
export function unreadPartOf({ content, parts, tool_calls: calls, toolCalls }: JsonObject): string | undefined {
  if (parts && !content) return "parts";
  if (Array.isArray(toolCalls) && toolCalls.length > 0) return "toolCalls";
  if (calls && ![calls].flat().every(isObject)) return "tool_calls";
  const isForeign = (part: Json | undefined) =>
    isObject(part) && (/^tool-/.test(typeOf(part)) || "toolUse" in part || "toolResult" in part);
  return Array.isArray(content) && content.some(isForeign) ? "content" : undefined;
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
