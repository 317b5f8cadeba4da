import type { Reason } from "@/lib/rules/vocabulary";
import { Code } from "./text";

export const REASON_WORDS: Record<Reason, string> = {
  kill_switch: "Kill switch",
  bad_observation: "Bad observation",
  bad_orientation: "Bad reasoning or response",
  // Also the reason of a decision that is only flagged, or waits for a person.
  decision_rejected: "Objection to a decision",
  bad_result: "Bad result",
  cycle_limit: "Out of cycles",
  // Also the reason of tokens that have no price.
  budget_exhausted: "Objection from a budget",
  inversion_suspected: "A peer may be steering",
  preemption_confirmed: "A peer acts ahead of it",
  invariant_violated: "Invariant violated",
  no_consensus: "No consensus",
  check_failed: "A check failed",
};

/** Plain words, with the code beside them. */
export function ReasonText({ reason }: { reason: Reason }) {
  return (
    <span>
      {REASON_WORDS[reason]} <Code>{reason}</Code>
    </span>
  );
}
