import { z } from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";

/** `grainMs` is the rollup that is read, and `stepMs` the width of one point on a chart. */
export const RANGES = {
  "15m": {
    label: "15 minutes",
    spanMs: 15 * MINUTE_MS,
    grainMs: 10 * SECOND_MS,
    stepMs: 10 * SECOND_MS,
    per: "10 seconds",
  },
  "1h": { label: "hour", spanMs: HOUR_MS, grainMs: MINUTE_MS, stepMs: MINUTE_MS, per: "minute" },
  "24h": { label: "24 hours", spanMs: DAY_MS, grainMs: HOUR_MS, stepMs: HOUR_MS, per: "hour" },
  "7d": { label: "7 days", spanMs: 7 * DAY_MS, grainMs: HOUR_MS, stepMs: 3 * HOUR_MS, per: "3 hours" },
  "30d": { label: "30 days", spanMs: 30 * DAY_MS, grainMs: DAY_MS, stepMs: DAY_MS, per: "day" },
  "90d": { label: "90 days", spanMs: 90 * DAY_MS, grainMs: DAY_MS, stepMs: DAY_MS, per: "day" },
} as const;

export type RangeName = keyof typeof RANGES;
export const RANGE_NAMES = Object.keys(RANGES) as [RangeName, ...RangeName[]];

export const rangeField = (fallback: RangeName) => z.enum(RANGE_NAMES).catch(fallback);

/** The range that ends with the point now in progress. */
export function windowOf(range: RangeName, now: number) {
  const { spanMs, grainMs, stepMs } = RANGES[range];
  const to = now - (now % stepMs) + stepMs;
  return { from: to - spanMs, to, grainMs, stepMs };
}
