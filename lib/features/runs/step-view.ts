import { type JsonObject, textOf } from "@/lib/base/json";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import { answerFromEntry, type StepContent, type StepEntry } from "./step-entry";

const SHOWN_TEXT_LENGTH = 8000;
/** What a step said, saw or passed. */
export const BODY_FIELDS = ["content", "args", "output", "error"];

/** The ledger keeps a large integer as text, but a person should see the number that was sent. */
export const fieldsAsSent = (content: Partial<StepContent> | null | undefined): JsonObject =>
  (content && withIntegersRestored(content).step) ?? {};

export type StepView = ReturnType<typeof stepViewOf>;

/** A step as a screen shows it. Each body has the `length` of the whole, of which `text` may be only the start. */
export function stepViewOf(entry: StepEntry, maxLength = SHOWN_TEXT_LENGTH) {
  const fields = fieldsAsSent(entry.content);
  const { message, findings, manifest } = answerFromEntry(entry);
  const bodies = BODY_FIELDS.filter((path) => fields[path] !== undefined).map((path) => {
    const text = textOf(fields[path]);
    // A copy, since a slice keeps all the megabytes that it was cut from in memory.
    return { path, text: structuredClone(text.slice(0, maxLength)), length: text.length };
  });
  const details = Object.fromEntries(
    Object.entries(entry.content?.step ?? {}).filter(([name]) => !BODY_FIELDS.includes(name)),
  );
  const answers = entry.content?.answers ?? [];
  return { leaf: entry.leaf, erased: entry.content === null, bodies, details, message, findings, manifest, answers };
}
