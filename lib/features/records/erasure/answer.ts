export interface Kept {
  code:
    | "open_reader"
    | "database_files"
    | "unerasable_entries"
    | "other_runs"
    | "conversation"
    | "injection_marks"
    | "alerts_sent"
    | "record"
    | "elsewhere";
  message: string;
  /** The ledger's entries that it is about, up to a hundred. */
  entries?: number[];
}

export interface Erasure {
  /** The position of its first `content.erased` entry. */
  seq: number;
  /** False while SQLite's files still hold the text. */
  done: boolean;
  /** How many entries lost their content. */
  erased: number;
  /** How many runs it covered, children included. */
  runs: number;
  /** The rows outside the ledger that lost text. */
  copies: { halts: number; alerts: number; draws: number; peerActions: number };
  /** All of the above, in a sentence. */
  message: string;
  /** What was not erased, and why. */
  kept: Kept[];
}
