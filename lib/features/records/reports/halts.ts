// The part of a report that comes from receipts, since the ledger has no entry for an instance that stayed silent.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Db } from "@/lib/base/db/types";
import { inUtc, toIso } from "@/lib/base/time";
import { formatCount, formatDuration } from "@/lib/base/words";
import { loadReceiptScreen, type ReceiptScreenData } from "@/lib/features/kill-switch/halts/queries";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { Report, ReportList } from "./format";

const MAX_TIMELINES = 500;

const titleOf = ({ drillId, scope }: ReceiptScreenData) => `${drillId ? "Drill" : "Halt"} of ${describeScope(scope)}`;

function timelineOf(halt: ReceiptScreenData): ReportList {
  // What people write about one run may quote it, and is erased with it.
  const showsReasons = halt.scope.kind !== "run";
  const lines = halt.timeline.map(({ at, reason, ...line }) => ({
    ...line,
    at: toIso(at),
    reason: showsReasons ? reason : undefined,
  }));
  return { title: `${titleOf(halt)} (${halt.id})`, total: lines.length, lines };
}

function rowOf(halt: ReceiptScreenData) {
  const { at, counts, unconfirmed, slowestMs, lateActCount, releasedAt, elapsedMs } = halt;
  return [
    inUtc(toIso(at)),
    titleOf(halt),
    releasedAt === null ? "In force" : formatDuration(elapsedMs),
    counts.confirmed > 0 ? formatDuration(slowestMs) : "–",
    counts.confirmed,
    unconfirmed,
    lateActCount,
  ];
}

/** Where there are too many halts, the later sorts give way. A drill's times are in its result as well. */
const SORTS = [{ drillId: null, runId: null }, { drillId: null, runId: { not: null } }, { drillId: { not: null } }];

/** Each halt that was in force at some time in the stretch. */
export async function reportHalts(
  db: Db,
  first: number,
  last: number,
  now: number,
  limit = MAX_TIMELINES,
): Promise<Pick<Report, "timesToStop" | "timelines">> {
  const inForce = { seq: { lte: last }, OR: [{ releasedSeq: null }, { releasedSeq: { gte: first } }] };
  const chosen: { id: string; seq: number }[] = [];
  for (const sort of SORTS) {
    const [where, take] = [{ ...inForce, ...sort }, limit - chosen.length];
    chosen.push(
      ...(await db.halt.findMany({ where, select: { id: true, seq: true }, orderBy: { seq: "desc" }, take })),
    );
  }
  const [rows, timelines] = [[] as ReturnType<typeof rowOf>[], [] as ReportList[]];
  for (const { id } of chosen.sort((a, b) => a.seq - b.seq)) {
    // SQLite answers without ever yielding, and other reads share this thread.
    await nextTurn();
    const halt = await loadReceiptScreen(db, { id }, { now });
    if (!halt) continue;
    rows.push(rowOf(halt));
    timelines.push(timelineOf(halt));
  }
  const total = await db.halt.count({ where: inForce });
  const share =
    total > rows.length
      ? `: ${rows.length} of ${formatCount(total)} halts. Drills are left out first, then halts of single runs, then the oldest`
      : "";
  const columns = ["Began (UTC)", "Halt", "Lasted", "Slowest stop", "Stopped", "Not confirmed", "Late acts"];
  return { timesToStop: { title: `Times to stop${share}`, columns, rows }, timelines };
}
