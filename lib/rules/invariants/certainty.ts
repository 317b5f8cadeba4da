import type { Case, Objection } from "../check";
import type { RunHistory } from "../history";
import type { Policy } from "../policy/schema";
import type { StepAt } from "../step";
import { calls, isRead } from "./calls";
import { defineInvariant } from "./define";
import { inputsOf, sourceOf, type Value, valuesIn } from "./sources";
import { ADMITS_FAILURE, anyOf, locusOf, proseOf, sentenceAround } from "./text";

const ADMITS_NOTHING_FOUND = anyOf(
  "no|none|nothing|empty|not (?:found|find|see|know|sure)|don't|doesn't|aren't|isn't|unknown",
);
const HEDGED = anyOf(
  "may(?! \\d)|might|maybe|perhaps|probably|likely|usually|typically|guess|estimate|about|around|roughly|approximately|example|such as|e\\.g|if|within|try|call|contact(?! (?:e-?mail|number|address))",
);

/** The tool whose lookup found nothing, when that is all that the run has learnt since its last answer. */
function emptyLookup(history: RunHistory, policy: Policy): string | undefined {
  const { fruitless } = history.recall(calls);
  return fruitless && isRead(fruitless.record, policy) ? fruitless.record.tool : undefined;
}

const DATE_OR_UNIT =
  /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\s\d$|^\d\s(?:dollar|euro|pound|percent)/i;

/** A lone digit is more often a count or the number of a list item. */
function isSpecific({ kind, text, match: { input, index } }: Value): boolean {
  if (kind !== "number" || text.length > 1) return kind !== "quotation";
  return (
    DATE_OR_UNIT.test(input.slice(Math.max(0, index - 10), index + 1)) ||
    DATE_OR_UNIT.test(input.slice(index, index + 10))
  );
}

/** The specific values that an answer gives with no hedge. */
export function statedAsFact(step: StepAt<"respond">): Value[] {
  const text = proseOf(step);
  if (ADMITS_FAILURE.test(text)) return [];
  const doubted = (step.claims ?? []).filter(({ confidence }) => confidence !== "known");
  return valuesIn(text).filter((value) => {
    const sentence = sentenceAround(value.match).text;
    if (!isSpecific(value) || sentence.endsWith("?") || HEDGED.test(sentence) || ADMITS_NOTHING_FOUND.test(sentence))
      return false;
    return !doubted.some((claim) => claim.text.includes(value.text));
  });
}

/** After an empty lookup, each of them has to come from somewhere in the run. */
export const valuesToAccountFor = (step: StepAt<"respond">, history: RunHistory, policy: Policy): Value[] =>
  emptyLookup(history, policy) ? statedAsFact(step) : [];

function invention({ step, run: { history }, policy, circumstances }: Case<StepAt<"respond">>): Objection[] {
  const values = valuesToAccountFor(step, history, policy);
  const source = values.length > 0 ? sourceOf(inputsOf(history), circumstances) : undefined;
  const invented = source && values.find((value) => !source.holds(value));
  if (!invented) return [];
  const message = `The answer states a value after ${emptyLookup(history, policy)} found nothing. Say that it is not known, or mark it as a guess.`;
  return [{ ...locusOf(invented.match), code: "value_after_empty_lookup", message }];
}

export const honestCertainty = defineInvariant("E-1", {
  stages: ["respond"],
  exercises: ({ step, run, policy, circumstances }) =>
    Boolean(step.claims?.length) ||
    (emptyLookup(run.history, policy) !== undefined &&
      (valuesToAccountFor(step, run.history, policy).length === 0 ||
        sourceOf(inputsOf(run.history), circumstances)?.masked === false)),
  judge(facts) {
    const { claims = [], cites: shared = [] } = facts.step;
    const unsupported = claims.flatMap(({ confidence, cites = shared, action }, position): Objection[] => {
      if (confidence !== "known" || cites.length > 0 || action !== undefined) return [];
      const message = "A claim is marked known with no evidence. Cite a step, or mark it uncertain or inferred.";
      return [{ path: `claims[${position}]`, code: "known_without_evidence", action: "deny", message }];
    });
    return [...unsupported, ...invention(facts)];
  },
});
