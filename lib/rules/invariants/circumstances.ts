import type { Ballots } from "../quorum/ballots";

export interface InvariantCircumstances {
  /** Filled in by the reviews feature. */
  ballots: Ballots;
}
