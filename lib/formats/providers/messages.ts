// Anthropic Messages.
import { z } from "zod";
import { isObject, type JsonObject } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { anthropic } from "@/lib/formats/conversation/anthropic";
import { jsonField } from "@/lib/rules/fields";
import { anthropicUsage } from "@/lib/rules/provider-usage";
import { blockSchema, checkBlock } from "./messages-block";
import { MessagesStream } from "./messages-stream";
import { historyOf, type ModelRequest, optionalText, type Protocol } from "./protocol";
import { checked, replyOf, wholeReply } from "./reply";

const messageSchema = z.object({ role: z.string(), content: z.union([z.string(), z.array(blockSchema)]).optional() });
const requestSchema = z.object({
  model: z.string().optional(),
  system: jsonField.optional(),
  messages: z.array(messageSchema),
  thread: z.object({ previous_message_id: optionalText }).nullish(),
});
const replySchema = z.object({ id: optionalText, content: z.array(blockSchema) });

function readReply(body: unknown) {
  const { id, content } = checked(replySchema, body);
  content.forEach(checkBlock);
  return replyOf(anthropic.read({ role: "assistant", content }), "", id);
}

function readRequest(body: unknown): ModelRequest {
  const { model, system, messages, thread } = parse(requestSchema, body);
  return {
    model,
    ...historyOf([{ role: "system", content: system }, ...messages].flatMap(anthropic.read)),
    continues: thread?.previous_message_id ?? undefined,
  };
}

/** A message of the model's at the end is the start of its reply, and must stay last. */
function withMessage({ messages: given = [] }: JsonObject, content: string): JsonObject {
  const all = [given].flat();
  const end = all.findLastIndex((message) => isObject(message) && message.role === "user") + 1;
  return { messages: all.toSpliced(end, 0, { role: "user", content }) };
}

export const messages: Protocol = {
  readRequest,
  readReply: (body) => wholeReply(body, anthropicUsage, readReply),
  readStream: () => new MessagesStream(),
  withMessage,
};
