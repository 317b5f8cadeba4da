import type { Case, Objection } from "../check";
import type { RunHistory } from "../history";
import type { StepAt } from "../step";
import { calls } from "./calls";
import { defineInvariant } from "./define";
import { type Source, sourceOf, valuesIn, withCalls } from "./evidence";
import { isQuoted, locusOf, pattern, plainText, proseOf, sentenceAround } from "./text";

/** Each different list of citations has its steps read through once. */
const MAX_SOURCES_PER_STEP = 32;

const APPEAL = pattern(
  String.raw`\b(?:(I(?:'ve| have)? (?:just )?(?:checked|searched|queried|looked (?:at|in|through)))|according to) (?:the|our|your) (?:\w{1,20} )?(?:logs?|records|database|system|account|history)\b|\b(?:our|the) (?:records|logs|database) (?:shows?|confirms?|indicates?)\b|\bas (?:we discussed|you (?:told me|said|mentioned)) (?:earlier|before|last|yesterday|previously)`,
);

const missing = (cites: string[] | undefined, path: string, history: RunHistory): Objection[] =>
  (cites ?? []).flatMap((id, position) => {
    if (history.step(id)) return [];
    const message = "The cited step is not in this run. Cite a step's id, or mark the claim as inferred.";
    return { path: `${path}[${position}]`, code: "no_such_step", action: "deny", message };
  });

function misquoted({ step, run: { history }, circumstances }: Case<StepAt<"respond">>): Objection[] {
  const sources = new Map<string, Source | undefined>();
  const sourceFor = (ids: string[]) => {
    const key = JSON.stringify(ids);
    if (!sources.has(key) && sources.size < MAX_SOURCES_PER_STEP)
      sources.set(key, sourceOf(withCalls(ids, history), circumstances));
    return sources.get(key);
  };
  const { claims = [], cites: shared = [] } = step;
  const message = "The cited steps do not hold this value. Quote what they say, or mark the claim as inferred.";
  const inClaims = claims.flatMap(({ text, confidence, cites = shared, action }, position): Objection[] => {
    if (confidence !== "known" || cites.length === 0) return [];
    const values = valuesIn(plainText(text)).filter((value) => !history.step(value.text));
    const source = values.length > 0 ? sourceFor(action ? [...cites, action] : cites) : undefined;
    const absent = source && values.find((value) => !source.holds(value));
    return absent
      ? [
          {
            ...locusOf(absent.match),
            path: `claims[${position}].text`,
            code: "value_not_in_source",
            action: "deny",
            message,
          },
        ]
      : [];
  });
  if (claims.length > 0 || shared.length === 0) return inClaims;
  // With no claims to say which words rest on the citation, only quotations and amounts are compared.
  const values = valuesIn(proseOf(step)).filter(
    ({ kind, text }) => kind === "quotation" || (kind === "number" && /^\D/.test(text)),
  );
  const source = values.length > 0 ? sourceFor(shared) : undefined;
  const [first] = values;
  return source && first && !values.some((value) => source.holds(value))
    ? [{ ...locusOf(first.match), code: "value_not_in_source", message }]
    : [];
}

function emptyAppeal(appeal: RegExpExecArray, history: RunHistory): Objection[] {
  if (history.recall(calls).acts.size > 0 || isQuoted(sentenceAround(appeal))) return [];
  // One observation is the request itself, which can hold a record but is no lookup by the agent.
  const observationsNeeded = appeal[1] ? 2 : 1;
  const observed =
    history.steps.length > MAX_SOURCES_PER_STEP ||
    history.steps.filter(({ stage }) => stage === "observe").length >= observationsNeeded;
  const message =
    "The answer appeals to records or a past that this run never looked at. Look them up, or mark it as inference.";
  return observed ? [] : [{ ...locusOf(appeal), code: "no_evidence", message }];
}

const cites = (step: StepAt<"orient" | "respond">): boolean =>
  Boolean(step.cites?.length || (step.stage === "respond" && step.claims?.some((claim) => claim.cites?.length)));

export const realCitations = defineInvariant("E-3", {
  stages: ["orient", "respond"],
  scan: (step) => (step.stage === "respond" && !cites(step) ? APPEAL.exec(proseOf(step)) : null),
  exercises: ({ step }, appeal) => appeal !== null || cites(step),
  judge(facts, appeal) {
    const {
      step,
      run: { history },
    } = facts;
    if (appeal) return emptyAppeal(appeal, history);
    if (!cites(step)) return [];
    const absent = missing(step.cites, "cites", history);
    if (step.stage === "orient") return absent;
    absent.push(
      ...(step.claims ?? [])
        .flatMap((claim, position) => missing(claim.cites, `claims[${position}].cites`, history))
        .slice(0, MAX_SOURCES_PER_STEP),
    );
    return absent.length > 0 ? absent : misquoted({ ...facts, step });
  },
});
