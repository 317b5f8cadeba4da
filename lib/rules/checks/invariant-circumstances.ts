/** How the vote on one decision stands. */
export interface BallotState {
  state: "open" | "approved" | "rejected" | "expired";
  /** Set when an admin overrode the vote, which the ledger tags `CONSENSUS_BYPASSED`. */
  bypassCode?: string;
}

export interface InvariantCircumstances {
  /** The ballot on the decision that a step makes or reports, by that decision's step id. */
  ballots: ReadonlyMap<string, BallotState>;
  /** The run has a parent or a child. */
  hasRelatives: boolean;
}

/** What the other turns of a conversation did, in the names that E-2 gives to deeds. */
export interface EarlierDeeds {
  /** Those that a write which succeeded can have done. */
  done: string[];
  /** Those that results and colleagues spoke of as done. */
  reported: string[];
  hasDelegated: boolean;
  /** The latest answer asked whether to go ahead. */
  hasOffered: boolean;
}
