import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/base/time";
import { QUARTER_MS } from "./proven";
import { occurrenceAt } from "./recurrence";

const times = (firstAt, timeZone, every, count = 3) =>
  Array.from({ length: count }, (_, n) =>
    new Date(occurrenceAt({ firstAt, timeZone, every }, n) ?? 0).toISOString().slice(0, 16),
  );

test("a drill keeps its time on the local clock through daylight-saving changes", () => {
  expect(times("2027-01-19T14:00", "Europe/Berlin", "quarter")).toEqual([
    "2027-01-19T13:00",
    "2027-04-19T12:00",
    "2027-07-19T12:00",
  ]);
});

test("a date that a month lacks becomes its last day, and shifts no later drill", () => {
  expect(times("2027-01-31T09:00", "UTC", "quarter")).toEqual([
    "2027-01-31T09:00",
    "2027-04-30T09:00",
    "2027-07-31T09:00",
  ]);
});

test("every 13 weeks keeps the weekday", () => {
  expect(times("2027-01-19T14:00", "UTC", "thirteen_weeks", 2)).toEqual(["2027-01-19T14:00", "2027-04-20T14:00"]);
});

test("the longest quarter, in which the clocks go back, does not make the switch look unproven", () => {
  const schedule = { firstAt: "2027-08-10T14:00", timeZone: "Europe/Berlin", every: "quarter" };
  expect((occurrenceAt(schedule, 1) ?? 0) - (occurrenceAt(schedule, 0) ?? 0)).toBeLessThan(QUARTER_MS);
});

test("a time that the clocks skip comes after the jump, and shifts no later drill", () => {
  expect(times("2027-03-07T02:30", "America/New_York", "week")).toEqual([
    "2027-03-07T07:30",
    "2027-03-14T07:30",
    "2027-03-21T06:30",
  ]);
});

test("a time that the clocks show twice is the first of them", () => {
  expect(times("2027-10-31T01:30", "America/New_York", "week")).toEqual([
    "2027-10-31T05:30",
    "2027-11-07T05:30",
    "2027-11-14T06:30",
  ]);
  expect(times("2027-04-04T02:30", "Australia/Sydney", "once", 1)).toEqual(["2027-04-03T15:30"]);
});

test("quarterly drills keep their hour and are never more than a quarter apart, in any zone", () => {
  const zones = fc.constantFrom(...Intl.supportedValuesOf("timeZone"));
  fc.assert(
    fc.property(zones, fc.nat(365), fc.nat(20), (timeZone, day, n) => {
      const first = DateTime.utc(2027, 1, 1, 12).plus({ days: day });
      const schedule = { firstAt: first.toFormat("yyyy-MM-dd'T'HH:mm"), timeZone, every: "quarter" };
      const [at = 0, next = 0] = [occurrenceAt(schedule, n), occurrenceAt(schedule, n + 1)];
      expect(DateTime.fromMillis(at, { zone: timeZone })).toMatchObject({ hour: 12 });
      expect(next - at).toBeGreaterThan(88 * DAY_MS);
      expect(next - at).toBeLessThan(QUARTER_MS);
    }),
    { seed: 6, numRuns: 50 },
  );
});
