import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { noteClaimedValues } from "@/lib/rules/invariants/sources";
import type { AdaptersReply, Step } from "@/lib/rules/step";
import { type StepContents, type StepHead, splitStep } from "@/lib/rules/step-head";
import { CONTENT_FIELDS } from "@/lib/rules/text/step-text";

/** A step as the main thread handles it: its text passes through unread. */
export interface SentStep {
  head: StepHead;
  text: { [Field in keyof StepContents]: Packed<StepContents[Field]> };
  reply?: Packed<AdaptersReply>;
  /** About its size as JSON. */
  bytes: number;
}

/** On any thread. The head may be changed afterwards. */
export function packStep(step: Step, bytes: number): SentStep {
  const { head, contents, reply } = splitStep(step);
  noteClaimedValues(head, step);
  const text: Record<string, unknown> = contents;
  for (const field of CONTENT_FIELDS) if (text[field] !== undefined) text[field] = pack(text[field]);
  return { head, text, reply: reply && pack(reply), bytes };
}

/** In a task. */
export function unpackStep({ head, text }: SentStep): Step {
  const step: Record<string, unknown> = Object.assign({}, head);
  for (const field of CONTENT_FIELDS) if (text[field] !== undefined) step[field] = unpack<unknown>(text[field]);
  return step as Step;
}
