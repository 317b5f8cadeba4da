// Anthropic Messages.
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { anthropic } from "@/lib/formats/conversation/anthropic";
import { jsonField } from "@/lib/rules/fields";
import { anthropicUsage } from "@/lib/rules/provider-usage";
import { blockSchema, checkBlock } from "./messages-block";
import { MessagesStream } from "./messages-stream";
import { historyOf, optionalText, type Protocol } from "./protocol";
import { checked, replyOf, wholeReply } from "./reply";

const messageSchema = z.object({ role: z.string(), content: z.union([z.string(), z.array(blockSchema)]).optional() });
const requestSchema = z.object({
  model: z.string().optional(),
  system: jsonField.optional(),
  messages: z.array(messageSchema),
  thread: z.object({ previous_message_id: optionalText }).nullish(),
});
const replySchema = z.object({ id: optionalText, content: z.array(blockSchema) });

export const messages: Protocol = {
  readRequest(body) {
    const request = parse(requestSchema, body);
    return {
      model: request.model,
      ...historyOf([{ role: "system", content: request.system }, ...request.messages].flatMap(anthropic.read)),
      continues: request.thread?.previous_message_id ?? undefined,
      readStream: () => new MessagesStream(),
    };
  },

  readReply: (body) =>
    wholeReply(body, anthropicUsage, () => {
      const { id, content } = checked(replySchema, body);
      content.forEach(checkBlock);
      return replyOf(anthropic.read({ role: "assistant", content }), "", id);
    }),
};
