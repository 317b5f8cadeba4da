// A message of OpenAI Chat Completions.
import { isObject, type JsonObject } from "@/lib/base/json";
import type { Item, ToolCall } from "./item";
import { isGiven, itemsOfContent, nameIn, reasoningIn, resultIn, speakerOf, toolName } from "./reading";

export function chatCall({ id, function: named, custom }: JsonObject): ToolCall {
  const call = [named, custom].find(isObject) ?? {};
  const args = (call === named ? call.arguments : call.input) ?? "";
  return { kind: "call", id: nameIn(id), tool: toolName(call.namespace, call.name), args };
}

export function readChatMessage(message: JsonObject): Item[] {
  const { role, content, refusal, audio, tool_calls, function_call: legacy } = message;
  if (role === "tool" || role === "function") return [resultIn(message, message.tool_call_id)];
  const spoken = [content ?? "", refusal ?? "", (isObject(audio) && audio.transcript) || ""].flat();
  const words = itemsOfContent(speakerOf(message), spoken);
  if (role !== "assistant") return words;
  // Each server has a field of its own for reasoning.
  const { reasoning_content, reasoning, thinking, thinking_blocks, reasoning_details } = message;
  const thoughts = [reasoning_content || reasoning || thinking || thinking_blocks || reasoning_details].flat();
  // A legacy call has no id: its result names the function.
  const calls = [tool_calls, isObject(legacy) && { id: legacy.name, function: legacy }].flat().filter(isObject);
  return [...thoughts.filter(isGiven).map(reasoningIn), ...words, ...calls.map(chatCall)];
}
