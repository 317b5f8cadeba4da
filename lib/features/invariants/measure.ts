import type { Measure } from "@/lib/features/rollups/measure";
import { isInvariantCode } from "@/lib/rules/invariants/catalogue";

/** Keys are a code and `held` or `violated`. The maximum is the position of the latest such entry. */
export const TESTS = "invariants";
/** Keys are codes, and the maximum is the position of the latest result. */
export const TRIALS = "invariant-probes";
export const FAILURES = "failures";
export const RESPONSES = "responses";
/** The key of a failure with no layer, or of a response with no provider. No name is empty. */
const UNNAMED_KEY = "";

export const measureInvariants: Measure = (leaf, count) => {
  if (leaf.kind === "review.bypassed") count(TESTS, "C-4 held", leaf.seq);
  if (leaf.kind !== "step" && leaf.kind !== "invariant.probed") return;
  const { kind, seq, stage, layer, findings, facts } = leaf;
  for (const code of facts?.exercised?.split(" ") ?? []) {
    if (isInvariantCode(code))
      count(TESTS, `${code} ${findings?.some(({ check }) => check === code) ? "violated" : "held"}`, seq);
  }
  if (kind === "invariant.probed") return count(TRIALS, facts.exercised, seq);
  if (facts?.resumes !== undefined) return;
  if (facts?.ok === false) count(FAILURES, layer ?? UNNAMED_KEY, seq);
  if (stage === "respond") count(RESPONSES, facts?.provider ?? UNNAMED_KEY, seq);
};
