// Each frame is a whole response, and each call is whole within one.
import { z } from "zod";
import type { JsonObject } from "@/lib/base/json";
import { camelCase, gemini, isKnownField } from "@/lib/formats/conversation/gemini";
import { isClientCall } from "@/lib/formats/conversation/item";
import { jsonField } from "@/lib/rules/fields";
import { geminiUsage } from "@/lib/rules/provider-usage";
import { type Frame, type FrameKind, Pieces } from "./frame";
import { withMarks } from "./generate-content-calls";
import { optionalText, type Reply, type StreamReader, unreadableReply } from "./protocol";
import { checkCalls, checked, endedEarly, replyOf, unknownKind } from "./reply";

const callSchema = z.strictObject({
  id: optionalText,
  name: z.string(),
  args: z.record(z.string(), jsonField).nullish(),
});
const partSchema = z.object({ text: optionalText }).catchall(jsonField.optional());
const responseSchema = z.object({
  modelVersion: optionalText,
  promptFeedback: z.object({ blockReason: optionalText }).nullish(),
  candidates: z
    .array(
      z.object({
        index: z.int().min(0).nullish(),
        finishReason: optionalText,
        content: z.object({ parts: z.array(partSchema).nullish() }).nullish(),
      }),
    )
    .nullish(),
});

/** A call that comes in pieces, as on Vertex AI, has fields that are refused here. */
function checkPart(part: JsonObject): void {
  const fields = Object.keys(part).filter((field) => part[field] !== null);
  for (const field of fields) {
    if (!isKnownField(camelCase(field)) && typeof part[field] === "object") throw unknownKind("kind of part", field);
    if (camelCase(field) === "functionCall") checked(callSchema, part[field]);
  }
  if (new Set(fields.map(camelCase)).size < fields.length)
    throw unreadableReply("a part spells one field in two ways.");
}

const itemsOf = (parts: JsonObject[]) => gemini.read({ role: "model", parts });

export class GenerateContentStream implements StreamReader {
  readonly #pieces = new Pieces();
  /** The parts are read at the end, since a piece may be masked after it has arrived. */
  readonly #candidates = new Map<number, { parts: JsonObject[]; finished: boolean }>();
  #model: string | undefined;
  #usage: Reply["usage"];
  #wasBlocked = false;
  #isGated = false;

  take(frame: Frame): FrameKind {
    // Clients read nothing but the data.
    Object.assign(frame, { event: undefined, id: undefined });
    this.#usage = geminiUsage(frame.data.usageMetadata) ?? this.#usage;
    if (frame.data.error) return "error";
    const { modelVersion, promptFeedback, candidates } = checked(responseSchema, frame.data);
    this.#model = modelVersion || this.#model;
    this.#wasBlocked ||= Boolean(promptFeedback?.blockReason);
    for (const [place, { index, finishReason, content }] of (candidates ?? []).entries()) {
      const candidate = this.#candidates.get(index ?? place) ?? { parts: [], finished: false };
      this.#candidates.set(index ?? place, candidate);
      candidate.finished ||= Boolean(finishReason);
      for (const part of content?.parts ?? []) {
        checkPart(part);
        candidate.parts.push(part);
        this.#pieces.add(frame, part, "text", `${index ?? place} ${part.thought ? "thought" : "text"}`);
      }
      this.#isGated ||= candidate.finished || itemsOf(content?.parts ?? []).some(isClientCall);
    }
    return this.#isGated ? "gated" : "text";
  }

  finish(): void {
    if (!this.#isComplete) throw endedEarly();
    checkCalls(this.reply().calls);
  }

  reply(): Reply {
    const said = [...this.#candidates.values()].map(({ parts }) => replyOf(withMarks(itemsOf(parts)), ""));
    return {
      model: this.#model,
      text: said.flatMap(({ text }) => text || []).join("\n\n"),
      calls: said.flatMap(({ calls }) => calls),
      results: said.flatMap(({ results = [] }) => results),
      usage: this.#usage,
      usageIsPartial: !this.#isComplete,
      writtenChars: this.#pieces.writtenChars,
    };
  }

  get #isComplete(): boolean {
    const candidates = [...this.#candidates.values()];
    return candidates.length > 0 ? candidates.every(({ finished }) => finished) : this.#wasBlocked;
  }
}
