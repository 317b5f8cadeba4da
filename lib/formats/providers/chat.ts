// OpenAI Chat Completions.
import { z } from "zod";
import type { JsonObject } from "@/lib/base/json";
import { readJson, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { toolFailed } from "@/lib/rules/tool-failure";
import { callsOf, checkMessage, messageSchema, textOf } from "./chat-message";
import { ChatStream } from "./chat-stream";
import { type Item, isSystem, type Protocol } from "./protocol";
import { checked, wholeReply } from "./reply";

const sentSchema = messageSchema.catchall(jsonField);
const requestSchema = z.object({
  model: z.string().optional(),
  messages: z.array(sentSchema),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
});

const replySchema = z.object({ choices: z.array(z.object({ message: messageSchema })) });

function itemsOf(message: z.output<typeof sentSchema>): Item[] {
  if (isSystem(message)) return [];
  const text = textOf(message);
  switch (message.role) {
    case "assistant":
      return [{ kind: "model", text, said: text, calls: callsOf(message) }];
    case "tool":
    case "function":
      return [
        { kind: "result", callId: message.tool_call_id ?? message.name ?? "", text, failed: toolFailed(message) },
      ];
    default:
      return [{ kind: "user", text }];
  }
}

export const chat: Protocol = {
  readRequest(body) {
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
      systemPrompt: messages.filter(isSystem).map(textOf).join("\n"),
      items: messages.flatMap(itemsOf),
      rewrite: stream && !usageAsked ? askForUsage : undefined,
      readStream: () => new ChatStream(usageAsked),
    };
  },

  readReply: (body) =>
    wholeReply(body, openAiUsage, () => {
      const messages = checked(replySchema, body).choices.map(({ message }) => message);
      messages.forEach(checkMessage);
      return { text: messages.map(textOf).filter(Boolean).join("\n\n"), calls: messages.flatMap(callsOf) };
    }),
};
