// Times in files. A spelling that could mean two things, such as 01/02/2026, is read only by a format that is given.
import { DateTime } from "luxon";
import { messageOf, setupProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";

/** As seconds this would be the year 5138, so anything greater is milliseconds. */
const MAX_SECONDS = 1e11;
/** Such a number may be seconds, or a spreadsheet's count of days for the years 1970 to 2173. */
const SERIAL_DAYS = { min: 25_569, max: 100_000 };
const ZONED = { zone: "utc", locale: "en" };

export const readUnixTime = (number: number): number => (number < MAX_SECONDS ? number * SECOND_MS : number);

/** ISO 8601, RFC 2822, or Unix seconds or milliseconds, and NaN for anything else. With no zone, a time is UTC. */
export function readTime(text: string): number {
  const isCompactDate = /^(19|20)\d{6}$/.test(text);
  if (/^\d+(\.\d+)?$/.test(text) && !isCompactDate) {
    const number = Number(text);
    return number > SERIAL_DAYS.min && number < SERIAL_DAYS.max ? Number.NaN : readUnixTime(number);
  }
  for (const read of [DateTime.fromISO, DateTime.fromSQL, DateTime.fromRFC2822]) {
    const time = read(text, ZONED);
    if (time.isValid) return time.toMillis();
  }
  return Number.NaN;
}

/** `format` is in Luxon's tokens. NaN for a text that does not fit it. */
export function readTimeAs(format: string, text: string): number {
  try {
    return DateTime.fromFormat(text, format, ZONED).toMillis();
  } catch (error) {
    throw setupProblem("bad_time_format", `The time format "${format}" cannot be used: ${messageOf(error)}.`);
  }
}
