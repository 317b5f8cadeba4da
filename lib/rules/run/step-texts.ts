// The values that rules read of a step: as it was sent, as the ledger has it, or both.
import { canonicalJson, isObject, type Json, type JsonObject, readJsonOr, textOf } from "@/lib/base/json";
import type { Texts } from "../cel/values";
import type { Step } from "../step";
import type { Stage } from "../vocabulary";
import { maskIn, storedAs } from "./stored-step";

/** Adapters cut a text into pieces of about a million characters, and a rule must not take a piece for the whole. */
const MAX_READ_LENGTH = 900_000;
/** What the SDKs' adapters report in place of another agent's result that does not fit in their request. */
const LEFT_OUT = canonicalJson("[Too long to record]");

type Name = "args" | "output" | "user";
export type StepTexts = Partial<Record<Name, Texts>>;

const isJsonText = (value: Json | undefined): value is string =>
  typeof value === "string" && readJsonOr(value, undefined) !== undefined;

const isFromUser = ({ source }: JsonObject): boolean => isObject(source) && source.channel === "user";

const WRITE: Record<Name, (step: JsonObject) => string> = {
  args: ({ args = {} }) => canonicalJson(args),
  output: ({ output }) => (isJsonText(output) ? output : canonicalJson(output)),
  user: ({ content }) => canonicalJson(textOf(content)),
};

/** With no fields to tell by, an observation may have been the user's. */
function namesAt(stage: Stage, step: JsonObject | undefined): Name[] {
  if (stage === "observe") return !step || isFromUser(step) ? ["user"] : [];
  if (stage === "act") return step?.args === undefined ? ["output"] : ["args", "output"];
  return stage === "decide" ? ["args"] : [];
}

const textsBy = (names: Name[], textsOf: (name: Name) => Texts): StepTexts =>
  Object.fromEntries(names.map((name) => [name, bounded(name, textsOf(name))]));

function bounded(name: Name, texts: Texts): Texts {
  const text = texts.sent ?? texts.stored?.text ?? "";
  return name !== "args" && (text.length > MAX_READ_LENGTH || text === LEFT_OUT) ? { gap: "beyondBound" } : texts;
}

/** `stored` is what `storedStep` makes of it. */
export function sentTexts(step: Step, stored: JsonObject): StepTexts {
  return textsBy(namesAt(step.stage, step as JsonObject), (name) => {
    const sent = WRITE[name](step as JsonObject);
    if (storedAs(stored) === "none") return { sent, gap: "notStored" };
    const text = WRITE[name](stored);
    return text === sent ? { sent } : { sent, stored: { text, mask: maskIn(stored) } };
  });
}

/** For a step whose content was erased, or was never captured. */
export const lostTexts = (stage: Stage, gap: "erased" | "notStored", fields?: JsonObject): StepTexts =>
  textsBy(namesAt(stage, fields), () => ({ gap }));

export function storedTexts(stage: Stage, stored: JsonObject | undefined): StepTexts {
  if (!stored) return lostTexts(stage, "erased");
  if (storedAs(stored) === "none") return lostTexts(stage, "notStored", stored.sentUnderHalt ? undefined : stored);
  const mask = maskIn(stored);
  return textsBy(namesAt(stage, stored), (name) => {
    const text = WRITE[name](stored);
    return text.includes(mask) ? { stored: { text, mask } } : { sent: text };
  });
}
