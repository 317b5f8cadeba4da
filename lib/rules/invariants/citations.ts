import type { Answer, Objection } from "../checks/check";
import type { RunHistory } from "../run/history";
import { plainText } from "../text/prose";
import { calls } from "./calls";
import { defineInvariant } from "./define";
import { inputs, MAX_STEPS_READ, type Source, sourceOf, type Value, valuesIn, withCalls } from "./sources";
import { isQuoted, locusOf, pattern, sentenceAround } from "./text";

/** Comparing stops once this much cited text has been searched, so that many claims on a large step stay cheap. */
const MAX_CHARACTERS_SEARCHED = 64 * 1024 * 1024;
/** Reading a source in costs about as much as this many searches of it. */
const SEARCHES_PER_READING = 16;
/** A run of more steps than this has surely observed something. */
const MAX_STEPS_COUNTED = 32;

const APPEAL = pattern(
  String.raw`\b(?:(I(?:'ve| have)? (?:just )?(?:checked|searched|queried|looked (?:at|in|through)))|according to) (?:the|our|your) (?:\w{1,20} )?(?:logs?|records|database|system|account|history)\b|\b(?:our|the) (?:records|logs|database) (?:shows?|confirms?|indicates?)\b|\bas (?:we discussed|you (?:told me|said|mentioned)) (?:earlier|before|last|yesterday|previously)`,
);

const missing = (cites: string[] | undefined, path: string, history: RunHistory): Objection[] =>
  (cites ?? []).flatMap((id, position) => {
    if (history.step(id)) return [];
    const message = "The cited step is not in this run. Cite a step's id, or mark the claim as inferred.";
    return { path: `${path}[${position}]`, code: "no_such_step", action: "deny", message };
  });

/** Gives the values that the cited steps do not hold, or none where that cannot be told. */
function comparer(answer: Answer): (values: Value[], cited: string[]) => Value[] {
  const sources = new Map<string, Source | undefined>();
  let searched = 0;
  return (values, cited) => {
    if (values.length === 0 || cited.length > MAX_STEPS_READ || searched > MAX_CHARACTERS_SEARCHED) return [];
    const key = JSON.stringify(cited);
    const isNew = !sources.has(key);
    if (isNew) sources.set(key, sourceOf(withCalls(cited, answer.history), answer));
    const source = sources.get(key);
    searched += (source?.length ?? 0) * (values.length + (isNew ? SEARCHES_PER_READING : 0));
    return source ? values.filter((value) => !source.holds(value)) : [];
  };
}

function misquoted(answer: Answer): Objection[] {
  const { step, history } = answer;
  const absentFrom = comparer(answer);
  const { claims = [], cites: shared = [] } = step;
  const message = "The cited steps do not hold this value. Quote what they say, or mark the claim as inferred.";
  const inClaims = claims.flatMap(({ text, confidence, cites = shared, action }, position): Objection[] => {
    if (confidence !== "known" || cites.length === 0) return [];
    const values = valuesIn(plainText(text)).filter((value) => !history.step(value.text));
    const [absent] = absentFrom(values, action ? [...cites, action] : cites);
    const path = `claims[${position}].text`;
    return absent ? [{ ...locusOf(absent.match), path, code: "value_not_in_source", action: "deny", message }] : [];
  });
  if (claims.length > 0 || shared.length === 0) return inClaims;
  // With no claims to say which words rest on the citation, only quotations and amounts are compared.
  const values = valuesIn(answer.text.prose).filter(
    ({ kind, text }) => kind === "quotation" || (kind === "number" && /^\D/.test(text)),
  );
  const [first] = values;
  return first && absentFrom(values, shared).length === values.length
    ? [{ ...locusOf(first.match), code: "value_not_in_source", message }]
    : [];
}

function emptyAppeal(appeal: RegExpExecArray, history: RunHistory): Objection[] {
  if (history.recall(calls).hasActed || isQuoted(sentenceAround(appeal))) return [];
  // One observation is the request itself, which can hold a record but is no lookup by the agent.
  const observationsNeeded = appeal[1] ? 2 : 1;
  const observed = history.length > MAX_STEPS_COUNTED || history.recall(inputs).observations >= observationsNeeded;
  const message =
    "The answer appeals to records or a past that this run never looked at. Look them up, or mark it as inference.";
  return observed ? [] : [{ ...locusOf(appeal), code: "no_evidence", message }];
}

export const realCitations = defineInvariant("E-3", {
  stages: ["orient", "respond"],
  exercises: ({ step }) => step.stage === "orient" && Boolean(step.cites?.length),
  judge: ({ step, run }) => (step.stage === "orient" ? missing(step.cites, "cites", run.history) : []),
  judgeAnswer(answer) {
    const { step, text, history } = answer;
    const { cites = [], claims = [] } = step;
    if (cites.length === 0 && !claims.some((claim) => claim.cites?.length)) {
      const appeal = APPEAL.exec(text.prose);
      return appeal ? emptyAppeal(appeal, history) : undefined;
    }
    const inClaims = claims.flatMap((claim, position) => missing(claim.cites, `claims[${position}].cites`, history));
    const absent = [...missing(cites, "cites", history), ...inClaims.slice(0, MAX_STEPS_READ)];
    return absent.length > 0 ? absent : misquoted(answer);
  },
});
