import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/base/time";
import type { DrillCause } from "@/lib/ledger/facts";

export const OPEN_STATES = ["scheduled", "paging", "running"] as const;
export const VERDICTS = ["passed", "failed", "inconclusive"] as const;
export const ENDED_STATES = [...VERDICTS, "missed", "skipped"] as const;
export type DrillState = (typeof OPEN_STATES)[number] | (typeof ENDED_STATES)[number];

export const CAUSES = {
  no_instances: "There was no instance to stop.",
  released_early: "A person released its halt before every instance had stopped.",
  cancelled: "A person called it off.",
  retired: "An instance was retired before it was known to have stopped.",
  unnamed_work: "Steps that name no instance still held a permit, so that work is not known to have stopped.",
  page_unanswered: "Nobody fired the halt in time.",
  real_halt: "A real halt was in force.",
  downtime: "Checksix was not running, or could not record, when it was due.",
  other_drill: "Another drill covered the same agents.",
  scope_gone: "Its scope no longer names any agent.",
} satisfies Record<DrillCause, string>;
export type Cause = keyof typeof CAUSES;

/** Months keep a drill on its date, and weeks keep it on its weekday. */
export const INTERVALS = {
  quarter: { months: 3, weeks: 0 },
  thirteen_weeks: { months: 0, weeks: 13 },
  four_weeks: { months: 0, weeks: 4 },
  week: { months: 0, weeks: 1 },
  once: { months: 0, weeks: 0 },
} as const;
export type Every = keyof typeof INTERVALS;

export const EVERY_LABELS: Record<Every, string> = {
  quarter: "Quarterly (same date)",
  thirteen_weeks: "Every 13 weeks (same weekday)",
  four_weeks: "Every 4 weeks",
  week: "Weekly",
  once: "Once",
};

export const DEFAULT_REMINDER_MINUTES = [7 * DAY_MS, DAY_MS, HOUR_MS].map((ms) => ms / MINUTE_MS);
