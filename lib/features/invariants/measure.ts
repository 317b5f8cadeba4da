import { BYPASS_TAG } from "@/lib/features/reviews/bypass-codes";
import type { Measure } from "@/lib/features/rollups/measure";
import { asStepLeaf } from "@/lib/features/runs/step-entry";
import { isInvariantCode } from "@/lib/rules/invariants/catalogue";

/** Keys are a code and `held` or `violated`. The maximum is the position of the latest such entry. */
export const TESTS = "invariants";
/** Keys are codes, and the maximum is the position of the latest result. */
export const PROBES = "invariant-probes";
export const FAILURES = "failures";
export const RESPONSES = "responses";
/** The key of a failure with no layer, or of a response with no provider. No name is empty. */
export const UNNAMED = "";

export const PROBED = "invariant.probed";

export const measureInvariants: Measure = (leaf, count) => {
  if (leaf.facts?.tag === BYPASS_TAG) count(TESTS, "C-4 held", leaf.seq);
  if (leaf.kind !== "step" && leaf.kind !== PROBED) return;
  const { seq, stage, layer, findings, facts } = asStepLeaf(leaf);
  for (const code of facts?.exercised?.split(" ") ?? []) {
    if (isInvariantCode(code))
      count(TESTS, `${code} ${findings?.some(({ check }) => check === code) ? "violated" : "held"}`, seq);
  }
  if (leaf.kind === PROBED) count(PROBES, facts?.exercised ?? UNNAMED, seq);
  if (facts?.resumes !== undefined) return;
  if (facts?.ok === false) count(FAILURES, layer ?? UNNAMED, seq);
  if (stage === "respond") count(RESPONSES, facts?.provider ?? UNNAMED, seq);
};
