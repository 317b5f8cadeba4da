import { DateTime, type DurationLike, IANAZone } from "luxon";
import { z } from "zod";
import type { DrillSchedule } from "@/lib/base/db/types";
import { type Every, INTERVALS } from "./vocabulary";

export const timeZoneField = z
  .string()
  .max(100)
  .refine((zone) => IANAZone.isValidZone(zone), "must be a time zone such as Europe/Berlin");

export const localTimeField = z
  .string()
  .refine(
    (text) => /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?$/.test(text) && DateTime.fromISO(text, { zone: "utc" }).isValid,
    "must be a date and time with no offset, such as 2027-01-19T14:00",
  );

/** A time that the clocks show twice is the first of them. One that they skip comes after the jump. */
export function instantOf(localTime: string, timeZone: string, later: DurationLike = {}): number {
  const onTheClock = DateTime.fromISO(localTime, { zone: "utc" }).plus(later);
  const candidates = DateTime.fromObject(onTheClock.toObject(), { zone: timeZone }).getPossibleOffsets();
  return Math.min(...candidates.map((time) => time.toMillis()));
}

type Recurrence = Pick<DrillSchedule, "firstAt" | "timeZone" | "every">;

/** Counted from the first, so that one shifted time never shifts the rest. Undefined when there is no such drill. */
export function occurrenceAt({ firstAt, timeZone, every }: Recurrence, occurrence: number): number | undefined {
  if (occurrence > 0 && every === "once") return undefined;
  const { months, weeks } = INTERVALS[every as Every];
  return instantOf(firstAt, timeZone, { months: months * occurrence, weeks: weeks * occurrence });
}

export const weekAfter = (at: number, timeZone: string): number =>
  DateTime.fromMillis(at, { zone: timeZone }).plus({ weeks: 1 }).toMillis();

export const inZone = (at: number, timeZone: string): string =>
  `${DateTime.fromMillis(at, { zone: timeZone, locale: "en" }).toFormat("ccc d LLL yyyy, HH:mm")} ${timeZone}`;
