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
] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

/** Mildest first, as PagerDuty names them. */
export const SEVERITIES = ["info", "warning", "error", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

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
}
