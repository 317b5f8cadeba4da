// OpenAI embeddings. No model speaks, so only their cost is read.
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { optionalText, type Protocol, unreadableReply } from "./protocol";
import { checked } from "./reply";

const envelopeSchema = z.object({ model: optionalText, usage: jsonField.optional() });

export const embeddings: Protocol = {
  readRequest: (body) => ({ model: parse(envelopeSchema, body).model ?? undefined, systemPrompt: "", items: [] }),
  readReply(reply) {
    const { model, usage } = checked(envelopeSchema, reply);
    return { model: model ?? undefined, text: "", calls: [], usage: openAiUsage(usage) };
  },
  readStream() {
    throw unreadableReply("embeddings came as a stream.");
  },
};
