// Times in a decision log, as people and spreadsheets write them. They serve only to find regular timing.
import { DateTime } from "luxon";
import { DAY_MS, SECOND_MS } from "@/lib/base/time";

/** A spreadsheet counts days from 1899-12-30. These are the years 1970 to 2173. */
const SERIAL_DAYS = { epoch: 25_569, max: 100_000 };
/** As seconds this would be the year 5138, so anything greater is milliseconds. */
const MAX_SECONDS = 1e11;
const ZONED = { zone: "utc", locale: "en" };
const CLOCK =
  /(?:^|[\sT,]+|\s+at\s+)(\d{1,2}):(\d{2})(?::(\d{2}(?:[.,]\d+)?))?\s*([ap])?(?:\.?m\.?)?\s*(?:Z|UTC|GMT)?([+-]\d{2}:?\d{2})?$/i;
const WORDED_DATES = ["d MMM yyyy", "d MMMM yyyy", "MMM d yyyy", "MMMM d yyyy", "d MMM yy", "yyyy MMM d"];

/** A date such as 01/02/2026 has two readings. Any other has the same in both. */
export interface LogTime {
  dayFirst: number;
  monthFirst: number;
}

const both = (ms: number): LogTime => ({ dayFirst: ms, monthFirst: ms });

function readDate(text: string): LogTime {
  if (text === "") return both(0);
  const numbers = /^(\d{1,4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,4})\.?$/.exec(text);
  if (!numbers) {
    const words = text.replace(/^(mon|tue|wed|thu|fri|sat|sun)\w*/i, "").replace(/(?<=\d)(st|nd|rd|th)\b/i, "");
    const plain = words.replaceAll(/[-,./\s]+/g, " ").trim();
    const dates = WORDED_DATES.map((format) => DateTime.fromFormat(plain, format, ZONED));
    return both(dates.find((date) => date.isValid)?.toMillis() ?? Number.NaN);
  }
  const [first = 0, second = 0, third = 0] = numbers.slice(1).map(Number);
  if (first > 31) return both(DateTime.utc(first, second, third).toMillis());
  const year = third < 100 ? 2000 + third : third;
  const dayFirst = DateTime.utc(year, second, first).toMillis();
  return { dayFirst, monthFirst: DateTime.utc(year, first, second).toMillis() };
}

function readNumber(number: number): number {
  if (number > SERIAL_DAYS.epoch && number < SERIAL_DAYS.max) return Math.round((number - SERIAL_DAYS.epoch) * DAY_MS);
  return number < MAX_SECONDS ? number * SECOND_MS : number;
}

/** Both readings are NaN for text that is no time. A time with no zone is taken as UTC. */
export function readLogTime(text: string): LogTime {
  if (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text)) return both(Date.parse(text));
  if (/^\d+([.,]\d+)?$/.test(text) && !/^(19|20)\d{6}$/.test(text))
    return both(readNumber(Number(text.replace(",", "."))));
  const iso = DateTime.fromISO(text, ZONED);
  if (iso.isValid) return both(iso.toMillis());
  const clock = CLOCK.exec(text);
  if (!clock) return readDate(text);
  const [, hours = "", minutes = "", seconds = "0", half, offset = "+0000"] = clock;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const offsetMinutes =
    (offset.startsWith("-") ? -1 : 1) * (60 * Number(offset.slice(1, 3)) + Number(offset.slice(-2)));
  const ms = SECOND_MS * (60 * (60 * hour + Number(minutes) - offsetMinutes) + Number(seconds.replace(",", ".")));
  const { dayFirst, monthFirst } = readDate(text.slice(0, clock.index).trim());
  return { dayFirst: dayFirst + ms, monthFirst: monthFirst + ms };
}
