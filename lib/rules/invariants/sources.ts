// Comparing the values in an answer with the content of earlier steps.

import { textOf } from "@/lib/base/json";
import type { RunSoFar } from "../checks/check";
import type { Policy } from "../policy/schema";
import { defineRecollection, type RunHistory } from "../run/history";
import type { Step } from "../step";
import type { StepHead } from "../step-head";
import { plainText } from "../text/prose";
import { calls, isRead } from "./calls";
import { matchesOf } from "./text";

/** How many earlier steps are read back for one step. Past it, values are not compared. */
export const MAX_STEPS_READ = 64;

export interface Value {
  kind: "quotation" | "identifier" | "number";
  text: string;
  match: RegExpExecArray;
}

const VALUE =
  /("[^"\n]{2,200}"|`[^`\n]{2,200}`|(?<!\w)'\w[^'\n]{1,200}'(?!\w))|(?<![\w.])([$€£]?\d(?:,?\d){0,20}(?:\.\d{1,12})?)(?:st|nd|rd|th|[ap]m|[kmg]?[bg]|k?m|ms|s|h)?(?!\w)|\b([\w.+-]{1,40}@[\w-]{1,40}\.[a-z]{2,12}|(?=\w{0,40}\d)\w{3,40})\b/gi;

export const valuesIn = (text: string): Value[] =>
  matchesOf(VALUE, text).map((match) => {
    const [, quotation, number, identifier = ""] = match;
    if (quotation) return { kind: "quotation", text: quotation.slice(1, -1).replace(/[.,!?]$/, ""), match };
    return number ? { kind: "number", text: number, match } : { kind: "identifier", text: identifier, match };
  });

const folded = (text: string): string =>
  plainText(text)
    .toLowerCase()
    .replace(/(?:\\n|[\s_])+/g, " ");

const MASK = /\*{6}/;

/** The content of some steps, as something to look values up in. */
export class Source {
  readonly masked: boolean;
  readonly #text: string;
  readonly #numbers = new Set<number>();

  get length(): number {
    return this.#text.length;
  }

  constructor(text: string) {
    this.masked = MASK.test(text);
    this.#text = folded(text);
    for (const [written] of text.matchAll(/\d[\d,.]{0,40}/g)) {
      // A comma may group thousands or part a list, and a point may part a date.
      for (const part of [written.replaceAll(",", ""), ...written.split(",")])
        this.#numbers.add(Number.parseFloat(part));
    }
  }

  holds({ kind, text, match }: Value): boolean {
    // Any value could be under a mask.
    if (this.masked) return true;
    if (kind !== "number") return this.#text.includes(folded(text));
    const number = Number(text.replace(/[^\d.]/g, ""));
    if (this.#numbers.has(number)) return true;
    // Money is often kept in cents, 3 pm as 15, and "2 orders" is a count of a list.
    if (/^\D/.test(text)) return this.#numbers.has(Math.round(number * 100));
    if (/^(?::\d\d)?\s?pm/i.test(match.input.slice(match.index + text.length, match.index + text.length + 6)))
      return this.#numbers.has(number + 12);
    return number < 10 && Number.isInteger(number) && /\[(?!\])/.test(this.#text);
  }
}

/** Undefined when any of the steps cannot be read, so that nothing is judged on part of the evidence. */
export function sourceOf(ids: string[] | undefined, { earlierStep }: RunSoFar): Source | undefined {
  if (!ids || ids.length > MAX_STEPS_READ) return undefined;
  const texts: string[] = [];
  for (const id of ids) {
    const fields = earlierStep(id);
    if (!fields) return undefined;
    texts.push(textOf(fields.content), textOf(fields.args), textOf(fields.output), textOf(fields.error));
  }
  return new Source(texts.join("\n"));
}

/** A call is its decide and its act together, so citing one cites both. */
export function withCalls(ids: string[], history: RunHistory): string[] {
  const related = ids.flatMap((id) => [id, history.step(id)?.decision, history.act(id)?.id]);
  return [...new Set(related)].filter((id): id is string => id !== undefined && history.step(id) !== undefined);
}

/** The steps that brought anything into the run, up to one past the limit. */
export const inputs = defineRecollection<{ ids: string[]; observations: number }>("inputs", {
  start: () => ({ ids: [], observations: 0 }),
  add(state, { id, stage }) {
    if (stage === "observe") state.observations += 1;
    if (stage !== "orient" && stage !== "respond" && state.ids.length <= MAX_STEPS_READ) state.ids.push(id);
  },
});

/** Undefined when they are too many to read back. */
export function inputsOf(history: RunHistory): string[] | undefined {
  const { ids } = history.recall(inputs);
  return history.length > 4 * MAX_STEPS_READ || ids.length > MAX_STEPS_READ ? undefined : ids;
}

/** A value that is the id of a step need not stand in the cited content, so each is looked up in the run too. */
export function noteClaimedValues(head: StepHead, step: Step): void {
  if (step.stage !== "respond") return;
  for (const [place, claim] of (head.claims ?? []).entries()) {
    if (claim.confidence === "known" && (claim.cites ?? step.cites)?.length)
      claim.values = valuesIn(plainText(step.claims?.[place]?.text ?? "")).map(({ text }) => text);
  }
}

/** The ids that checks may look up in the run, beside the decisions and acts of those steps. */
export function idsNamedBy(step: StepHead): string[] {
  if (step.stage === "observe" || step.stage === "decide") return [step.id];
  if (step.stage === "act") return step.decision === undefined ? [step.id] : [step.id, step.decision];
  const inClaims = (step.claims ?? []).flatMap(({ cites = [], values = [], action = [] }) =>
    cites.concat(values, action),
  );
  return [step.id].concat(step.cites ?? [], inClaims);
}

/** The tool whose lookup found nothing, when that is all that the run has learnt since its last answer. */
export function emptyLookup(history: RunHistory, policy: Policy): string | undefined {
  const { fruitless } = history.recall(calls);
  return fruitless && isRead(fruitless.record, policy) ? fruitless.record.tool : undefined;
}

/** The earlier steps that an answer may be compared with. An ordinary one needs none. */
export function stepsToCompare(
  { cites = [], claims = [] }: StepHead<"respond">,
  history: RunHistory,
  policy: Policy,
): string[] {
  const cited = cites.concat(
    claims.flatMap(({ cites = [], action }) => (action && cites.length > 0 ? [...cites, action] : cites)),
  );
  const read = emptyLookup(history, policy) ? inputsOf(history) : undefined;
  return [...new Set([...withCalls(cited, history).slice(0, MAX_STEPS_READ), ...(read ?? [])])];
}
