import type { Ballots } from "../quorum/ballots";

export interface InvariantCircumstances {
  /** Filled in by the reviews feature. */
  ballots: Ballots;
  /** The run has a parent or a child. */
  hasRelatives: boolean;
}
