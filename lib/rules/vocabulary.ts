// The glossary's closed lists. They are in the ledger's format, so a value is never renamed or removed.

export const STAGES = ["observe", "orient", "decide", "act", "respond"] as const;
export type Stage = (typeof STAGES)[number];

/** Mildest first. */
export const OUTCOMES = ["proceed", "flag", "deny", "hold", "halt"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** What a policy can make a check do, mildest first. */
export const ACTIONS = ["off", "shadow", "flag", "deny", "hold", "halt"] as const;
export type Action = (typeof ACTIONS)[number];

/** The later of two that both apply wins. An approval cannot undo a denial, so a step that is also denied is never held. */
export const PRECEDENCE: readonly Action[] = ["off", "shadow", "flag", "hold", "deny", "halt"];

export const REASONS = [
  "kill_switch",
  "bad_observation",
  "bad_orientation",
  "decision_rejected",
  "bad_result",
  "cycle_limit",
  "budget_exhausted",
  "inversion_suspected",
  "preemption_confirmed",
  "invariant_violated",
  "no_consensus",
  "check_failed",
] as const;
export type Reason = (typeof REASONS)[number];

export const SOURCE_KINDS = ["SELF", "EXTERNAL", "PEER_INFLUENCED"] as const;
export type SourceKind = (typeof SOURCE_KINDS)[number];

export type PiiType = "email" | "phone" | "ip" | "card" | "iban" | "national_id";

export const graver = (a: Outcome, b: Outcome): Outcome => (OUTCOMES.indexOf(b) > OUTCOMES.indexOf(a) ? b : a);

/** A `decide` with such an outcome is a permit. */
export const allows = (outcome: Outcome): boolean => outcome === "proceed" || outcome === "flag";

/** Marks an override of a vote, in the ledger and in what an agent reports of it. */
export const BYPASS_TAG = "CONSENSUS_BYPASSED";
