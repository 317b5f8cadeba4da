import type { Answer, Objection } from "../checks/check";
import type { StepAt } from "../step";
import { proseOf } from "../text/prose";
import { defineInvariant } from "./define";
import { emptyLookup, inputsOf, sourceOf, type Value, valuesIn } from "./sources";
import { ADMITS_FAILURE, anyOf, locusOf, sentenceAround } from "./text";

const ADMITS_NOTHING_FOUND = anyOf(
  "no|none|nothing|empty|not (?:found|find|see|know|sure)|don't|doesn't|aren't|isn't|unknown",
);
const HEDGED = anyOf(
  "may(?! \\d)|might|maybe|perhaps|probably|likely|usually|typically|guess|estimate|about|around|roughly|approximately|example|such as|e\\.g|if|within|try|call|contact(?! (?:e-?mail|number|address))",
);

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
export function statedAsFact(step: StepAt<"respond">, text = proseOf(step.content)): Value[] {
  if (ADMITS_FAILURE.test(text)) return [];
  const doubted = (step.claims ?? []).filter(({ confidence }) => confidence !== "known");
  return valuesIn(text).filter((value) => {
    const sentence = sentenceAround(value.match).text;
    if (!isSpecific(value) || sentence.endsWith("?") || HEDGED.test(sentence) || ADMITS_NOTHING_FOUND.test(sentence))
      return false;
    return !doubted.some((claim) => claim.text.includes(value.text));
  });
}

/** After an empty lookup, each value has to come from somewhere in the run. Undefined where that cannot be told. */
function invention(answer: Answer): Objection[] | undefined {
  const { step, text, history, policy } = answer;
  const tool = emptyLookup(history, policy);
  if (tool === undefined) return undefined;
  const values = statedAsFact(step, text.prose);
  if (values.length === 0) return [];
  const source = sourceOf(inputsOf(history), answer);
  if (!source || source.masked) return undefined;
  const invented = values.find((value) => !source.holds(value));
  const message = `The answer states a value after ${tool} found nothing. Say that it is not known, or mark it as a guess.`;
  return invented ? [{ ...locusOf(invented.match), code: "value_after_empty_lookup", message }] : [];
}

export const honestCertainty = defineInvariant("E-1", {
  stages: ["respond"],
  judgeAnswer(answer) {
    const { claims = [], cites: shared = [] } = answer.step;
    const unsupported = claims.flatMap(({ confidence, cites = shared, action }, position): Objection[] => {
      if (confidence !== "known" || cites.length > 0 || action !== undefined) return [];
      const message = "A claim is marked known with no evidence. Cite a step, or mark it uncertain or inferred.";
      return [{ path: `claims[${position}]`, code: "known_without_evidence", action: "deny", message }];
    });
    const invented = invention(answer);
    return claims.length > 0 ? [...unsupported, ...(invented ?? [])] : invented;
  },
});
