// What a message of OpenAI Chat Completions, or a piece of one, may hold.
import { z } from "zod";
import { readChatMessage } from "@/lib/formats/conversation/chat";
import { jsonField } from "@/lib/rules/fields";
import { optionalText, unreadableReply } from "./protocol";
import { checkParts, unknownKind } from "./reply";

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

/** A client takes it for the model's, whatever role it claims. */
export const itemsOfReply = (message: Message) => readChatMessage({ ...message, role: "assistant" });

export function checkMessage({ content, tool_calls }: Message): void {
  checkParts(content);
  for (const { type, function: named, custom } of tool_calls ?? []) {
    if (type && type !== "function" && type !== "custom") throw unknownKind("kind of tool call", type);
    if (named && custom) throw unreadableReply("a tool call is both a function and a custom tool.");
  }
}
