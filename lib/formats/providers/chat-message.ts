// A message of OpenAI Chat Completions, or a piece of one.
import { z } from "zod";
import { textIn } from "@/lib/formats/conversation/content";
import { jsonField } from "@/lib/rules/fields";
import { optionalText, type ToolCall, unreadableReply } from "./protocol";
import { checkParts, toolName, unknownKind } from "./reply";

const functionSchema = z.object({ name: optionalText, namespace: optionalText, arguments: optionalText });
const callSchema = z.object({
  index: z.int().nullish(),
  id: optionalText,
  type: optionalText,
  function: functionSchema.nullish(),
  custom: z.object({ name: optionalText, namespace: optionalText, input: optionalText }).nullish(),
});
export type WireCall = z.output<typeof callSchema>;

export const messageSchema = z.object({
  role: optionalText,
  content: jsonField.optional(),
  refusal: optionalText,
  audio: z.object({ transcript: optionalText }).nullish(),
  name: optionalText,
  tool_call_id: optionalText,
  function_call: functionSchema.nullish(),
  tool_calls: z.array(callSchema).nullish(),
});
export type Message = z.output<typeof messageSchema>;

export function callOf({ id, function: named, custom }: WireCall): ToolCall & { args: string } {
  const { namespace, name } = named ?? custom ?? {};
  return { id: id ?? "", tool: toolName(namespace, name), args: named?.arguments ?? custom?.input ?? "" };
}

/** A legacy `function_call` has no id: its result names the function. */
export const callsOf = ({ tool_calls, function_call }: Message): ToolCall[] =>
  [...(tool_calls ?? []), ...(function_call ? [{ id: function_call.name, function: function_call }] : [])].map(callOf);

export const textOf = ({ content, refusal, audio }: Message): string =>
  textIn([content ?? "", refusal ?? "", audio?.transcript ?? ""]);

export function checkMessage({ content, tool_calls }: Message): void {
  checkParts(content);
  for (const { type, function: named, custom } of tool_calls ?? []) {
    if (type && type !== "function" && type !== "custom") throw unknownKind("kind of tool call", type);
    if (named && custom) throw unreadableReply("a tool call is both a function and a custom tool.");
  }
}
