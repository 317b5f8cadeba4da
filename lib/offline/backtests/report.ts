import type { Outcome } from "@/lib/rules/vocabulary";

/** Lists in a report are cut to this length. Their counts are always complete. */
export const MAX_LISTED = 100;

export interface Listing<Item> {
  count: number;
  items: Item[];
}

export interface RunReference {
  agent: string;
  run: string;
  runId: number;
}

/** A run's gravest outcome, with the check and the entry where it first came. */
export interface Standing {
  outcome: Outcome;
  check?: string;
  seq?: number;
}

export interface ChangedRun extends RunReference {
  recorded: Standing;
  draft: Standing;
  /** Some of the run's content was not there to be checked again. */
  incomplete: boolean;
}

export interface LabelledFinding extends RunReference {
  seq: number;
  check: string;
}

/** Why a step could not be checked again as it first came. */
export type Gap = "masked" | "erased" | "notStored";

/** It holds names and positions, never content, so an erasure leaves nothing behind in it. */
export interface BacktestReport {
  runs: number;
  /** Runs in the period that lay past the limits on runs and steps. */
  runsLeftOut: number;
  /** Runs that were judged under another version than the one in force, which explains some changes too. */
  runsUnderOlderPolicy: number;
  recorded: Record<Outcome, number>;
  draft: Record<Outcome, number>;
  /** Denied, held or halted, and not before; or halted, where it was only denied or held. */
  newlyStopped: Listing<ChangedRun>;
  /** The reverse. */
  newlyPassed: Listing<ChangedRun>;
  newlyFlagged: Listing<ChangedRun>;
  noLongerFlagged: Listing<ChangedRun>;
  incidents: { total: number; missed: Listing<LabelledFinding> };
  falseAlarms: { total: number; cleared: Listing<LabelledFinding> };
  /** Labels on entries that cannot be replayed, such as a permit that lapsed. */
  labelsNotReplayed: number;
  /** In how many runs each check fires, shadow included. */
  checks: { check: string; recorded: number; draft: number }[];
  /** How many runs have each gap. */
  gaps: Record<Gap, number>;
  /** Checks that could not run again on some step. Their recorded findings were given the draft's action. */
  carriedOver: string[];
}

export type BacktestState = "running" | "done" | "cancelled" | "failed";

export interface BacktestView {
  id: string;
  agent?: string;
  state: BacktestState;
  startedAt: number;
  steps: number;
  totalSteps: number;
  report?: BacktestReport;
  failure?: string;
}
