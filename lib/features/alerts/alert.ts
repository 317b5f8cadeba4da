export const ALERT_KINDS = [
  "halt",
  "halt_released",
  "instance_not_stopped",
  "drill_due",
  "drill_page",
  "drill_overdue",
  "drill_failed",
  "preemption_confirmed",
  "hold_waiting",
  "consensus_bypassed",
  "halted_runs_spike",
  "feed_lagging",
  "feed_gap",
] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

/** Mildest first, as PagerDuty names them. */
export const SEVERITIES = ["info", "warning", "error", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const asSevereAs = (severity: string, least: string): boolean =>
  SEVERITIES.indexOf(severity as Severity) >= SEVERITIES.indexOf(least as Severity);

const KIND_TITLES: Record<AlertKind | "test", string> = {
  halt: "Halt",
  halt_released: "Halt released",
  instance_not_stopped: "Instance did not stop",
  drill_due: "Drill due",
  drill_page: "Drill: fire the halt",
  drill_overdue: "Drill overdue",
  drill_failed: "Drill failed",
  preemption_confirmed: "Preemption confirmed",
  hold_waiting: "Hold waiting",
  consensus_bypassed: "Consensus bypassed",
  halted_runs_spike: "Spike in halted runs",
  feed_lagging: "Feed is behind",
  feed_gap: "Gap in a feed",
  test: "Test",
};

export const titleOf = (kind: string): string => KIND_TITLES[kind as AlertKind] ?? kind;

/** A notice tells of something that is already over, so there is nothing to resolve. */
export const isNotice = (kind: string): boolean => kind === "halt_released";

/** These tell one story, so they share a lane. Every other kind has a lane of its own. */
export const HALT_KINDS: readonly string[] = ["halt", "halt_released", "instance_not_stopped"] satisfies AlertKind[];

/** The kinds whose messages reach a destination in order with this one's. */
export const laneOf = (kind: string): readonly string[] => (HALT_KINDS.includes(kind) ? HALT_KINDS : [kind]);

/** The id of the halt, review or other thing that an alert's key names. */
export const subjectOfKey = (key: string): string => key.slice(key.indexOf(":") + 1);

export interface NewAlert {
  /** What it is about, such as `halt:<id>`. The same key resolves it. */
  key: string;
  kind: AlertKind;
  severity: Severity;
  /** Plain text. It may hold names and reasons; each destination escapes it. */
  summary: string;
  /** The screen to open, such as `/halts/<id>`. */
  path: string;
  /** Whom it concerns, for routing by tag. Absent when it concerns the whole fleet. */
  agents?: string[];
  /** For the halt of a tag, which no other tag's halt can stand for. */
  tag?: string;
}
