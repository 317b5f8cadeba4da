import type { LeafFinding } from "@/lib/ledger/leaf";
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
  budget_exhausted: "Over budget",
  inversion_suspected: "A peer may be steering",
  preemption_confirmed: "A peer acts ahead of it",
  invariant_violated: "Invariant violated",
  no_consensus: "No consensus",
  check_failed: "A check failed",
};

/** Plain words, with the code beside them. */
export function ReasonText({ reason, findings }: { reason: Reason; findings?: LeafFinding[] }) {
  // Such tokens have a budget's reason, though no budget has run out.
  const isUnpriced = findings?.[0]?.code === "unpriced";
  return (
    <span>
      {isUnpriced ? "No known price" : REASON_WORDS[reason]} <Code>{reason}</Code>
    </span>
  );
}
