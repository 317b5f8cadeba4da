import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { MAX_SHOWN_ROWS } from "@/lib/features/kill-switch/halts/queries";
import { receiptOf } from "@/lib/features/kill-switch/halts/receipt";
import type { Tested } from "@/lib/ledger/facts";
import { expectKind } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import type { Drill } from "./answers";
import { decodeDrill, drillById, loadOpenDrills } from "./drill";
import { sameScope } from "./plan";
import { lastProven, standingFailure } from "./proven";
import { inZone } from "./recurrence";
import { decodeSchedule, scheduleById } from "./schedule";
import { stopTimesOf, stragglersAmong, testedBy } from "./verdict";
import { ENDED_STATES, OPEN_STATES, VERDICTS } from "./vocabulary";

const DRILLS_PER_PAGE = 25;
const EARLIER_DRILLS = 8;
const SLOWEST_SHOWN = 5;

export const drillFilterSchema = z.object({
  /** `ended` stands for every state that is not open. */
  state: z.enum([...OPEN_STATES, ...ENDED_STATES, "ended"]).optional(),
  before: z.coerce.number().int().positive().optional(),
});

type DrillFilter = z.infer<typeof drillFilterSchema>;

export async function listDrills(db: Db, { state, before }: DrillFilter) {
  const rows = await db.drill.findMany({
    where: { state: state === "ended" ? { in: [...ENDED_STATES] } : state },
    orderBy: [{ dueAt: "desc" }, { seq: "desc" }],
    take: DRILLS_PER_PAGE + 1,
    ...(before && { cursor: { seq: before }, skip: 1 }),
  });
  const drills = rows.slice(0, DRILLS_PER_PAGE).map(decodeDrill);
  return { drills, next: rows.length > DRILLS_PER_PAGE ? drills.at(-1)?.seq : undefined };
}

/** Those that have not ended, the soonest first. */
export async function listSchedules(db: Db) {
  const waiting = await db.drill.findMany({ where: { state: "scheduled" }, orderBy: { dueAt: "asc" } });
  const schedules = await db.drillSchedule.findMany({ where: { endedAt: null } });
  return waiting.flatMap(({ id, scheduleId, dueAt, postponed }) => {
    const schedule = schedules.find((candidate) => candidate.id === scheduleId);
    if (!schedule) return [];
    return { ...decodeSchedule(schedule), next: { id, dueAt, localTime: inZone(dueAt, schedule.timeZone), postponed } };
  });
}

interface DrillContent {
  reason?: string;
  note?: string;
  tested?: Tested[];
}

async function entriesOf(db: Db, drillId: string) {
  const entries = await entriesAt<DrillContent>(db, await db.drillEntry.findMany({ where: { drillId } }));
  return entries.map(({ leaf, content }) => ({ leaf: expectKind(leaf, "drill.*"), content }));
}

/** The latest verdicts over the same scope, since times over different scopes do not compare. */
async function earlierThan(db: Db, { scope, startedAt }: Drill): Promise<Drill[]> {
  if (startedAt === null) return [];
  const withScope = { plan: { contains: `"scope":${JSON.stringify(scope)}` } };
  const rows = await db.drill.findMany({
    where: { ...withScope, state: { in: [...VERDICTS] }, startedAt: { lt: startedAt } },
    orderBy: { startedAt: "desc" },
    take: EARLIER_DRILLS,
  });
  // SQLite's `contains` ignores case.
  return rows.map(decodeDrill).filter((other) => sameScope(other.scope, scope));
}

/** Once a drill has ended, its figures are those of its verdict's entry in the ledger. */
export async function drillReport(db: Db, id: string, now: number) {
  const drill = await drillById(db, id);
  const entries = await entriesOf(db, id);
  const ending = drill.endedAt === null ? undefined : entries.find(({ leaf }) => leaf.kind === "drill.ended");
  const verdict = ending?.leaf.kind === "drill.ended" ? { ...ending.leaf.facts, seq: ending.leaf.seq } : null;
  const receipt = drill.haltId === null ? undefined : await receiptOf(db, drill.haltId, now);
  const tested = ending ? ending.content?.tested : receipt && testedBy(receipt, drill.deadlineMs);
  return {
    ...drill,
    schedule: drill.scheduleId === null ? null : await scheduleById(db, drill.scheduleId),
    responseMs: drill.pagedAt === null || drill.startedAt === null ? null : drill.startedAt - drill.pagedAt,
    verdict,
    /** Null before the halt, and once the verdict's content has been erased. */
    tested: tested ?? null,
    stragglers: tested ? stragglersAmong(tested) : (verdict?.stragglers ?? []),
    halt: receipt ? { id: receipt.id, seq: receipt.seq, releasedSeq: receipt.releasedSeq } : null,
    lateActs: receipt?.lateActs ?? [],
    lateActCount: receipt?.lateActCount ?? 0,
    earlier: await earlierThan(db, drill),
    entries: entries.map(({ leaf: { seq, at, kind, actor, facts }, content }) => ({
      seq,
      at,
      kind,
      actor,
      dueAt: kind === "drill.scheduled" || kind === "drill.postponed" ? facts.dueAt : undefined,
      text: content?.reason ?? content?.note,
    })),
  };
}

export type ShownReport = NonNullable<Awaited<ReturnType<typeof shownReport>>>;

/** The report without a row for every instance, of which there may be thousands. */
export async function shownReport(db: Db, id: string, now: number) {
  if (!(await db.drill.findUnique({ where: { id } }))) return null;
  const { tested, stragglers, lateActs, ...report } = await drillReport(db, id, now);
  const stopped = (tested ?? []).filter(({ stoppedAfterMs }) => stoppedAfterMs !== null);
  return {
    ...report,
    instances: report.verdict?.instances ?? tested?.length ?? 0,
    stopTimesMs: report.verdict?.stopTimesMs ?? stopTimesOf(stopped),
    stragglers: stragglers.slice(0, MAX_SHOWN_ROWS),
    slowest: stopped.sort((a, b) => (b.stoppedAfterMs ?? 0) - (a.stoppedAfterMs ?? 0)).slice(0, SLOWEST_SHOWN),
    finishing: (tested ?? []).filter(({ finishing }) => finishing.length > 0).slice(0, MAX_SHOWN_ROWS),
    frozen: (tested ?? []).filter(({ frozen }) => frozen).slice(0, MAX_SHOWN_ROWS),
    lateActs: lateActs.slice(0, MAX_SHOWN_ROWS),
  };
}

export type Proof = Awaited<ReturnType<typeof readProof>>;

/** What the Overview says of the kill switch. */
export async function readProof(db: Db, now: number) {
  const open = await loadOpenDrills(db);
  return {
    ...(await lastProven(db, now)),
    failed: await standingFailure(db, now),
    next: open.find(({ state }) => state === "scheduled") ?? null,
    underWay: open.filter(({ state }) => state !== "scheduled"),
  };
}

export type Drills = Awaited<ReturnType<typeof readDrills>>;

export const readDrills = async (db: Db, { state = "ended", before }: DrillFilter, now: number) => ({
  ...(await listDrills(db, { state, before })),
  schedules: await listSchedules(db),
  proof: await readProof(db, now),
});
