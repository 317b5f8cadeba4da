// Scores a decision log with the same code as live steps.

import { nameOfFile } from "@/lib/base/files/read";
import { setupProblem } from "@/lib/base/problem";
import type { ContestKey } from "@/lib/features/peers/contests";
import { REQUIRED_COLUMNS, readLogRows } from "@/lib/formats/decision-log";
import { readTime, readTimeAs } from "@/lib/formats/read-time";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import { type ContestSummary, OfflineContest } from "@/lib/rules/inversion/contest";
import { describeSurface } from "@/lib/rules/inversion/describe-surface";
import { fold, Spellings } from "@/lib/rules/inversion/spellings";

const MAX_CONTESTS_PER_LOG = 20_000;
/** Where chance gives this many matches, it gives none in under 1% of contests. */
const MATCHES_TO_BE_MISSED = 5;

export type LoggedContest = ContestKey & ContestSummary & { sentence: string };

/** `result` says what became of the row. `skipped` is false where it was still scored. */
export type LogFault = { line: number; fault: string; result: string; skipped: boolean };

const noTime = (text: string, format: string | undefined) => ({
  fault: `has the time ${JSON.stringify(text.slice(0, MAX_NAME_LENGTH))}, which ${format ? `does not fit "${format}"` : "is not in ISO 8601 (2026-03-01T09:30:00Z)"}`,
  result: 'It is scored without its time. Say how times are written, as in --time-format "d/M/yyyy H:mm".',
});

const NEVER_MATCHED = {
  fault: "begins a contest in which `anticipates` never equals `choice`, as it would by chance",
  result: "Check that both name the options alike.",
};

function faultIn(fields: Map<string, string>): string | undefined {
  // A peer that did nothing leaves `anticipates` empty, but a log must have the field.
  const absent = REQUIRED_COLUMNS.find((name) =>
    name === "anticipates" ? !fields.has(name) : !fold(fields.get(name) ?? ""),
  );
  if (absent) return `has no ${absent}`;
  const long = REQUIRED_COLUMNS.find((name) => (fields.get(name) ?? "").length > MAX_NAME_LENGTH);
  if (long) return `has more than ${MAX_NAME_LENGTH} characters in ${long}`;
  const options = Number(fields.get("options") ?? 0);
  return Number.isInteger(options) && options >= 0 ? undefined : "has options that are not a count, such as 3";
}

export async function scoreDecisionLog(
  path: string,
  onFault: (fault: LogFault) => void,
  timeFormat?: string,
): Promise<LoggedContest[]> {
  const contests = new Map<string, { key: ContestKey; contest: OfflineContest; line: number }>();
  const spellings = new Spellings((line, given, usual) => {
    const [fault, result] = [
      `has ${JSON.stringify(given)}`,
      `It is read as ${JSON.stringify(usual)}, there and after.`,
    ];
    onFault({ line, fault, result, skipped: false });
  });
  for await (const row of readLogRows(path)) {
    const { line } = row;
    const fault = "fields" in row ? faultIn(row.fields) : row.fault;
    if (fault) onFault({ line, fault, result: "It is left out.", skipped: true });
    if (fault || !("fields" in row)) continue;
    const field = (name: string) => row.fields.get(name) || undefined;
    const name = (column: string) => spellings.usual(column, field(column), line);
    const [agent = "", peer = "", point = "", choice = "", peerMove] = REQUIRED_COLUMNS.map(name);
    const id = JSON.stringify([agent, peer, point]);
    const entry = contests.get(id) ?? { key: { agent, peer, point }, contest: new OfflineContest(), line };
    if (contests.set(id, entry).size > MAX_CONTESTS_PER_LOG)
      throw setupProblem(
        "bad_decision_log",
        `${nameOfFile(path)} has over ${MAX_CONTESTS_PER_LOG} contests. Split it.`,
      );

    const time = field("at") ?? "";
    const ms = timeFormat ? readTimeAs(timeFormat, time) : readTime(time);
    const at = Number.isFinite(ms) ? ms : undefined;
    if (time && at === undefined) onFault({ line, ...noTime(time, timeFormat), skipped: false });
    const options = Number(field("options") ?? 0);
    entry.contest.add({ choice, peerMove, at, options, channel: name("channel"), outcome: name("outcome") });
  }
  if (contests.size === 0)
    throw setupProblem("bad_decision_log", `${nameOfFile(path)} holds no decision that can be read.`);
  return [...contests.values()].map(({ key, line, contest: { summary } }) => {
    if (summary.matches === 0 && summary.expected >= MATCHES_TO_BE_MISSED)
      onFault({ line, ...NEVER_MATCHED, skipped: false });
    return { ...key, ...summary, sentence: describeSurface(summary) };
  });
}
