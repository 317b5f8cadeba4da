// Steps as a task hands them to a gate: their text is packed, and the rest can still be changed.
import type { Json } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { type Packed, pack, sizeOf } from "@/lib/base/pool/packed";
import { Problem } from "@/lib/base/problem";
import { MAX_BODY_BYTES } from "@/lib/base/wire/body";
import type { ToolCall } from "@/lib/formats/conversation/item";
import { decisionOn, type StepFields } from "@/lib/formats/conversation/steps";
import { packStep, type SentStep } from "@/lib/pipeline/sent-step";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import { stepSchema } from "@/lib/rules/step";
import { piecesOf } from "@/lib/rules/text/cut";

/** What a body may hold, with room for its packing. All of a step's text is hashed and stored under the ledger's lock. */
const MAX_DRAFT_BYTES = 1.25 * MAX_BODY_BYTES;
const OVERLAP_CHARS = 2000;

export const fitsStep = (fields: object): boolean => sizeOf(fields) <= MAX_DRAFT_BYTES;

/** The model's words as the content of steps: none, one, or more if one could not hold them. */
export const piecesOfWords = (text: string): Packed<string>[] =>
  (text.length > MAX_BODY_BYTES ? piecesOf(text, MAX_BODY_BYTES / 2, OVERLAP_CHARS) : [text]).filter(Boolean).map(pack);

const TEXT_FIELDS = ["content", "args", "output"] as const;

type WithPackedText<Step> = {
  [Field in keyof Step]: Field extends (typeof TEXT_FIELDS)[number] ? Packed<Step[Field]> : Step[Field];
};
export type Draft = WithPackedText<StepFields>;

function withTexts(step: Draft, change: (text: unknown) => unknown) {
  const texts = TEXT_FIELDS.flatMap((field) => (field in step ? [[field, change(Reflect.get(step, field))]] : []));
  return { ...step, ...Object.fromEntries(texts) };
}

export const draftOf = (step: StepFields): Draft => withTexts(step, pack);
/** Text that is packed came from our own readers, and is taken as it is. */
export function sentFrom(draft: Draft, place: object): SentStep {
  if ("args" in draft && !fitsStep(draft))
    throw new Problem(
      413,
      "body_too_large",
      `A call's arguments are larger than the limit of ${MAX_BODY_BYTES} bytes.`,
    );
  const packed = Object.entries(draft).filter(([, value]) => value instanceof Uint8Array);
  const blanks = Object.fromEntries(packed.map(([field]) => [field, ""]));
  const sent = packStep(parse(stepSchema, { ...draft, ...blanks, ...place }), sizeOf(draft));
  Object.assign(sent.text, Object.fromEntries(packed));
  return sent;
}

/** What a `decide` asks for. */
export interface Asking {
  tool: string;
  args: Packed<Json>;
}

export function askingOf(call: Pick<ToolCall, "tool" | "args">): Asking {
  const { tool, args } = decisionOn(call);
  // A name that is too long stays too long, and is refused.
  return { tool: tool.slice(0, MAX_NAME_LENGTH + 1), args: pack(args) };
}
