export type Outcome = "proceed" | "flag" | "deny" | "hold" | "halt";

export type Reason =
  | "kill_switch"
  | "bad_observation"
  | "bad_orientation"
  | "decision_rejected"
  | "bad_result"
  | "cycle_limit"
  | "budget_exhausted"
  | "inversion_suspected"
  | "preemption_confirmed"
  | "invariant_violated"
  | "no_consensus"
  | "check_failed"
  | "supervisor_unreachable";

export type Layer =
  "agent" | "model" | "provider" | "tool" | "retrieval" | "memory" | "gateway" | "store" | "interface";

export interface Finding {
  check: string;
  action: "shadow" | Exclude<Outcome, "proceed">;
  /** In `watch` mode, the action that `enforce` would have taken. */
  wouldHave?: Exclude<Outcome, "proceed">;
  message: string;
  code?: string;
  path?: string;
  span?: { start: number; end: number };
}

export interface Answer {
  /** The step's id, for `cites` and `claims`. */
  id: string;
  outcome: Outcome;
  reason?: Reason;
  message: string;
  /** The step's position in the ledger. */
  seq: number;
  findings: Finding[];
  review?: string;
  manifest?: { verdict: string; directive: string; digest: string };
  halt?: { id: string; drill: boolean };
  mode?: "enforce" | "watch";
  /** On a permit for a tool that the policy lets finish during a drill. */
  interruptible?: false;
  /** This `decide` was sent before, and will yield no new permit: its own is closed, or a halt refused it. */
  spent?: true;
  /** Checksix did not see this step: it was out of reach, and the agent is only watched. `seq` is then 0. */
  unrecorded?: true;
}

export interface Usage {
  tokens?: number;
  usd?: number;
  inputTokens?: number;
  outputTokens?: number;
  /** The parts of `inputTokens` that were read from a cache, and written to one. They have their own prices. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** The part of `cacheWriteTokens` that is kept for an hour. */
  cacheWriteHourTokens?: number;
  /** The provider did not report these figures. They count all the same, and are marked. */
  estimated?: boolean;
}

/** Text, or anything that JSON can carry as an object or an array. */
export type Content = string | object;

export interface StepOptions {
  /** Unique within the run. Give your own to pick a step up again after your program restarts. */
  id?: string;
  /** Dependencies that are down. */
  degraded?: string[];
}

export interface Source {
  kind: "SELF" | "EXTERNAL" | "PEER_INFLUENCED";
  channel?: string;
  peer?: string;
  /** The `seq` of the other agent's step that wrote the words. */
  origin?: number;
}

/** What the server knows of the items of a history, by their positions. */
export interface Authors {
  /** The one in which the agent made the history's earlier calls. Null if several made the very same. */
  conversation?: string | null;
  /** The agent is halted, and is told nothing of others. */
  isWithheld?: boolean;
  giver?: { position: number; seq: number; isLasting: boolean; parentToken: string };
  sources: { position: number; source: Source }[];
}

export interface ObserveOptions extends StepOptions {
  source?: Source;
  influence?: number;
}

export interface OrientOptions extends StepOptions {
  cites?: string[];
  provider?: string;
  model?: string;
  usage?: Usage;
}

export interface Claim {
  text: string;
  confidence: "known" | "uncertain" | "unknown" | "inferred";
  cites?: string[];
  /** The decision that is said to be done. */
  action?: string;
}

export interface RespondOptions extends OrientOptions {
  claims?: Claim[];
}

export interface DecideOptions extends StepOptions {
  estimate?: Usage;
  point?: string;
  choice?: string;
  options?: string[];
  draw?: string;
  commitment?: { id: string; nonce: string };
  /** With an `id` of your own: names this start of the tool, so that no other gets its approval. `call` makes one. */
  startId?: string;
}

export interface ActReport extends StepOptions {
  ok: boolean;
  output?: unknown;
  error?: { layer: Layer; message: string };
  /** If the output is another agent's words. */
  source?: Source;
  usage?: Usage;
}

/** A step as it is sent. */
export type StepBody = { id: string; run: string; stage: "observe" | "orient" | "decide" | "act" | "respond" } & Record<
  string,
  unknown
>;
