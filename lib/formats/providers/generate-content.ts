// Gemini's generateContent. A whole reply is read as a stream of one frame, since each frame is a whole response.
import { z } from "zod";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { gemini } from "@/lib/formats/conversation/gemini";
import { jsonField } from "@/lib/rules/fields";
import { geminiUsage } from "@/lib/rules/provider-usage";
import { withMarks } from "./generate-content-calls";
import { GenerateContentStream } from "./generate-content-stream";
import { historyOf, type ModelRequest, type Protocol, type Reply, unreadableReply } from "./protocol";
import { upstreamError, wholeReply } from "./reply";

const contentSchema = z.object({ role: z.string().nullish(), parts: jsonField.optional() });
/** Gemini takes one value in place of a list, and each field in two spellings. */
const requestSchema = z.object({
  contents: z.union([z.array(contentSchema), contentSchema]),
  systemInstruction: jsonField.optional(),
  system_instruction: jsonField.optional(),
  cachedContent: jsonField.optional(),
  cached_content: jsonField.optional(),
});

const asSystem = (given: Json): JsonObject => ({ role: "system", parts: isObject(given) ? given.parts : given });

function readRequest(body: unknown): ModelRequest {
  const { contents, ...asked } = parse(requestSchema, body);
  const system = asSystem(asked.systemInstruction ?? asked.system_instruction ?? "");
  // There is no such role among the contents, so its words would be the client's.
  const said = [contents]
    .flat()
    .map(({ role, parts }) => ({ role: role?.toLowerCase() === "model" ? "model" : "user", parts }));
  return {
    model: undefined,
    ...historyOf(withMarks([system, ...said].flatMap(gemini.read))),
    isCached: Boolean(asked.cachedContent ?? asked.cached_content),
  };
}

/** Without `alt=sse`, a stream comes as a list. */
function readReply(body: unknown): Reply {
  const [frames, stream] = [[body].flat(), new GenerateContentStream()];
  const last = frames.findLast(isObject) ?? {};
  const paid = { model: last.modelVersion, usage: last.usageMetadata, error: last.error };
  return wholeReply({ ...paid, frames }, geminiUsage, () => {
    for (const data of frames) {
      if (!isObject(data) || !(data.candidates ?? data.promptFeedback ?? data.usageMetadata))
        throw unreadableReply("it has no candidates.");
      if (stream.take({ data, pieces: [] }) === "error") throw upstreamError(data.error ?? "");
    }
    const { text, calls, results } = stream.reply();
    return { text, calls, results };
  });
}

export const generateContent: Protocol = {
  readRequest,
  readReply,
  readStream: () => new GenerateContentStream(),
  withMessage: ({ contents = [] }, text) => ({ contents: [contents, { role: "user", parts: [{ text }] }].flat() }),
};
