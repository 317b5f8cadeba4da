// OpenAI Chat Completions.
import { z } from "zod";
import { type JsonObject, readJson, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { readChatMessage } from "@/lib/formats/conversation/chat";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { checkMessage, itemsOfReply, messageSchema } from "./chat-message";
import { ChatStream } from "./chat-stream";
import { historyOf, type ModelRequest, type Protocol } from "./protocol";
import { checked, replyOf, wholeReply } from "./reply";

const requestSchema = z.object({
  model: z.string().optional(),
  messages: z.array(messageSchema.catchall(jsonField)),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
});

const replySchema = z.object({ choices: z.array(z.object({ message: messageSchema })) });

function readReply(body: unknown) {
  const messages = checked(replySchema, body).choices.map(({ message }) => message);
  messages.forEach(checkMessage);
  return replyOf(messages.flatMap(itemsOfReply), "\n\n");
}

function readRequest(body: unknown): ModelRequest {
  const { model, messages, stream, stream_options: options } = parse(requestSchema, body);
  const usageAsked = options?.include_usage === true;
  const asking = { ...options, include_usage: true };
  // Splicing keeps every other byte.
  const askForUsage = (text: string) =>
    options === undefined
      ? text.replace("{", `{"stream_options":${writeJson(asking)},`)
      : writeJson({ ...(readJson(text.trimStart()) as JsonObject), stream_options: asking });
  return {
    model,
    ...historyOf(messages.flatMap(readChatMessage)),
    rewrite: stream && !usageAsked ? askForUsage : undefined,
    expects: { usageAsked },
  };
}

export const chat: Protocol = {
  readRequest,
  readReply: (body) => wholeReply(body, openAiUsage, readReply),
  readStream: ({ usageAsked = false }) => new ChatStream(usageAsked),
  withMessage: ({ messages = [] }, content) => ({ messages: [messages, { role: "user", content }].flat() }),
};
