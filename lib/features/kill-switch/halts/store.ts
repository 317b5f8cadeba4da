// Agents wait while a halt is recorded, and a receipt can have many thousands of lines, so most of this is raw for speed.

import { z } from "zod";
import { among, andEqual, joined, raw, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { countReady, HELD_PERMITS } from "@/lib/features/kill-switch/instances/store";
import { leavesWhere } from "@/lib/ledger/entry-store";
import { haltedRunGroupSchema } from "./answers";

// Halts.

const haltRow = TABLES.Halt.extend({
  teamMayRelease: z.coerce.boolean(),
  conversationId: z.number().nullable(),
  childId: z.number().nullable(),
});
/** With the conversation of the run that it names, and any one run under that. */
export type HaltRow = z.infer<typeof haltRow>;

const haltsAmong = (db: Db, ids: Sql) =>
  sql`SELECT h.*, r."conversationId", (SELECT MIN("runId") FROM "Ancestry" WHERE "ancestorId" = r."id") AS "childId"
    FROM "Halt" h LEFT JOIN "Run" r ON r."id" = h."runId" WHERE h."id" IN (${ids}) ORDER BY h."seq"`.rows(db, haltRow);

const idsWhere = (condition: Sql) => sql`SELECT "id" FROM "Halt" WHERE ${condition}`;
const UNRELEASED = sql`"releasedAt" IS NULL`;

export const unreleasedHalts = (db: Db) => haltsAmong(db, idsWhere(UNRELEASED));

/** Those begun or released since. With `amended`, also those that a tag or an early release may have changed. */
export function haltsChangedAfter(db: Db, seq: number, amended: boolean) {
  const conditions = [sql`"seq" > ${seq}`, sql`"releasedSeq" > ${seq}`];
  if (amended) conditions.push(sql`${UNRELEASED} AND ("taggedAgents" <> '[]' OR "releasedAgents" <> '[]')`);
  return haltsAmong(db, joined(conditions.map(idsWhere), " UNION ALL "));
}

export const haltsWithReason = (db: Db, reason: string) =>
  idsWhere(sql`${UNRELEASED} AND "reason" = ${reason}`).texts(db);

type Runs = { id: number; conversationId?: number | null }[];

/** Of these runs and their conversations, or with no runs, of wider scopes. In force, or released after a time. */
export function haltsNear(db: Db, runs: Runs | undefined, releasedAfter = Number.MAX_SAFE_INTEGER) {
  // Written so that neither database reads every halt in force.
  const lately = sql`COALESCE("releasedAt", ${Number.MAX_SAFE_INTEGER}) >= ${releasedAfter}`;
  if (!runs) return haltsAmong(db, idsWhere(sql`"runId" IS NULL AND ${lately}`));
  const [ids, conversations] = [runs.map(({ id }) => id), runs.flatMap(({ conversationId }) => conversationId ?? [])];
  const related = sql`SELECT "id" FROM "Run" WHERE "id" ${among(ids)}
    UNION ALL SELECT "id" FROM "Run" WHERE "conversationId" IS NOT NULL AND "conversationId" ${among(conversations)}`;
  return haltsAmong(db, idsWhere(sql`"runId" IN (${related}) AND ${lately}`));
}

export const hasHaltsSince = (db: Db, at: number) =>
  sql`${idsWhere(UNRELEASED)} UNION ALL ${idsWhere(sql`"releasedAt" >= ${at}`)} LIMIT 1`.exists(db);

// The runs that a halt reaches.

/** Beyond the newest, only child runs with an open permit are signalled. The rest are refused at their next step. */
const MAX_SIGNALLED_CHILD_RUNS = 2000;

const childRunRow = TABLES.Run.pick({ id: true, agent: true, name: true });
export type ChildRun = z.infer<typeof childRunRow>;

const signalled = (db: Db, id: Sql, from: Sql) =>
  sql`SELECT "id", "agent", "name" FROM "Run" WHERE "id" IN (
    SELECT ${id} FROM (SELECT ${id} ${from} ORDER BY ${id} DESC LIMIT ${MAX_SIGNALLED_CHILD_RUNS}) AS "newest"
    UNION SELECT ${id} ${from} AND ${id} IN (SELECT "runId" FROM "Permit")) ORDER BY "id"`.rows(db, childRunRow);

export const runsUnder = (db: Db, column: "ancestorId" | "otherAgent", values: string[] | number[]) =>
  signalled(db, sql`"runId"`, sql`FROM "Ancestry" WHERE "${raw(column)}" ${among(values)}`);

export const otherTurnsOf = (db: Db, conversationId: number, runId: number) =>
  signalled(db, sql`"id"`, sql`FROM "Run" WHERE "conversationId" = ${conversationId} AND "id" <> ${runId}`);

/** The last entry of the named run, and of each other that has been active since then. */
export const lastLeavesOf = (db: Db, runIds: number[], since: number, namedRunId: number) =>
  leavesWhere(
    db,
    sql`"seq" IN (SELECT "lastSeq" FROM "Run" WHERE "id" ${among(runIds)} AND ("lastAt" > ${since} OR "id" = ${namedRunId}))`,
  );

// Who it would stop. The preview and the receipt share these conditions, so that they cannot disagree.

export interface Affected {
  /** Halted as a whole. */
  agents: string[];
  runIds: number[];
  /** Those at work on the runs. */
  instanceIds: string[];
}

const instanceIn = ({ agents, instanceIds }: Affected) =>
  sql`(i."agent" ${among(agents)} OR i."id" ${among(instanceIds)})`;
const permitsOf = ({ agents, runIds }: Affected) =>
  sql`${HELD_PERMITS} WHERE (p."agent" ${among(agents)} OR p."runId" ${among(runIds)})`;

export const affectedInstances = (db: Db, affected: Affected) =>
  sql`SELECT i."id" FROM "Instance" i WHERE ${instanceIn(affected)}`.texts(db);

export const countAffected = async (db: Db, affected: Affected, now: number) => ({
  byAgent: await countReady(db, now, instanceIn(affected)),
  openPermits: await sql`SELECT COUNT(*) ${permitsOf(affected)}`.count(db),
});

const toolRow = TABLES.Permit.pick({ agent: true, tool: true });

/** Adds to what is on the receipt already. The rows never leave the database. */
export async function fillReceipt(
  db: Db,
  haltId: string,
  affected: Affected,
  isInterruptible: (agent: string, tool: string) => boolean,
): Promise<void> {
  const [halt, permits] = [sql`CAST(${haltId} AS TEXT)`, permitsOf(affected)];
  await sql`INSERT INTO "ReceiptLine" ("haltId", "instanceId", "labels")
    SELECT ${halt}, i."id", i."labels" FROM "Instance" i WHERE ${instanceIn(affected)} ON CONFLICT DO NOTHING`.run(db);
  await sql`INSERT INTO "ReceiptPermit" ("haltId", "seq", "at", "instanceId", "runId", "step", "tool", "interruptible")
    SELECT ${halt}, p."seq", p."at", i."id", p."runId", p."step", p."tool", 1 ${permits}
    ON CONFLICT ("haltId", "seq") DO UPDATE SET "instanceId" = excluded."instanceId"`.run(db);
  for (const { agent, tool } of await sql`SELECT DISTINCT p."agent", p."tool" ${permits}`.rows(db, toolRow)) {
    if (isInterruptible(agent, tool)) continue;
    await sql`UPDATE "ReceiptPermit" SET "interruptible" = 0 WHERE "haltId" = ${haltId}
      AND "seq" IN (SELECT "seq" FROM "Permit" WHERE "agent" = ${agent} AND "tool" = ${tool})`.run(db);
  }
}

// Receipts.

const linesWhere = (db: Db, condition: Sql) =>
  sql`SELECT * FROM "ReceiptLine" WHERE ${condition} ORDER BY "instanceId"`.rows(db, TABLES.ReceiptLine);

export const linesOf = (db: Db, haltId: string, instanceId?: string) =>
  linesWhere(db, sql`"haltId" = ${haltId} ${andEqual({ instanceId })}`);

/** The halts in force whose receipts list the instance. */
export const haltsListing = (db: Db, instanceId: string) =>
  sql`SELECT "haltId" FROM "ReceiptLine" WHERE "instanceId" = ${instanceId}
    AND (SELECT "releasedAt" FROM "Halt" WHERE "id" = "haltId") IS NULL`.texts(db);

const answerRow = TABLES.ReceiptLine.pick({ haltId: true, instanceId: true, stoppingAt: true, stoppedAt: true });

export const answersTo = (db: Db, haltIds: string[], instanceId?: string) =>
  sql`SELECT "haltId", "instanceId", "stoppingAt", "stoppedAt" FROM "ReceiptLine"
    WHERE "haltId" ${among(haltIds)} ${andEqual({ instanceId })}`.rows(db, answerRow);

const STILL_OPEN = sql`FROM "ReceiptPermit" p JOIN "Permit" o ON o."seq" = p."seq"`;

/** Of the lines still under the halt: how many have stopped with no permit open, and the rest. */
export async function linesByProgress(db: Db, haltId: string) {
  const under = sql`"haltId" = ${haltId} AND "resumedAt" IS NULL`;
  const isStopped = sql`("stoppedAt" IS NOT NULL AND "instanceId" NOT IN (SELECT p."instanceId" ${STILL_OPEN} WHERE p."haltId" = ${haltId}))`;
  // In this order, one that stops in between is left out once, and never counted twice.
  const stopped = await sql`SELECT COUNT(*) FROM "ReceiptLine" WHERE ${under} AND ${isStopped}`.count(db);
  return { stopped, rest: await linesWhere(db, sql`${under} AND NOT ${isStopped}`) };
}

const permitRow = TABLES.ReceiptPermit.extend({
  run: z.string(),
  settledAt: z.number().nullable(),
  openSeq: z.number().nullable(),
});
export type PermitRow = z.infer<typeof permitRow>;

export const permitsOnReceipt = (db: Db, haltId: string, which: "all" | "open") =>
  sql`SELECT p.*, r."name" AS "run", a."at" AS "settledAt", o."seq" AS "openSeq" FROM "ReceiptPermit" p
    JOIN "Run" r ON r."id" = p."runId"
    LEFT JOIN "Permit" o ON o."seq" = p."seq"
    LEFT JOIN (SELECT "runId", "decision", MIN("at") AS "at" FROM "LateAct" WHERE "haltId" = ${haltId} GROUP BY "runId", "decision") a
      ON a."runId" = p."runId" AND a."decision" = p."step"
    WHERE p."haltId" = ${haltId} ${which === "open" ? sql`AND o."seq" IS NOT NULL` : sql``}
    ORDER BY p."seq"`.rows(db, permitRow);

export const hasOpenPermitBetween = (db: Db, haltId: string, instanceId: string, after: number, upTo: number) =>
  sql`SELECT 1 ${STILL_OPEN} WHERE p."haltId" = ${haltId} AND p."instanceId" = ${instanceId}
    AND p."seq" > ${after} AND p."seq" <= ${upTo}`.exists(db);

const doubtRow = z.object({ id: z.string(), waits: z.number() });

/**
 * Real halts, begun by `before`, whose alert may be wrong. `waits` is 1 where an instance has surely not stopped and
 * no alert says so. Of the rest, only the receipt can tell.
 */
export function haltsInDoubt(db: Db, before: number) {
  const waits = sql`EXISTS (SELECT 1 FROM "ReceiptLine" WHERE "haltId" = "Halt"."id" AND "stoppedAt" IS NULL
    AND "retiredAt" IS NULL AND "resumedAt" IS NULL AND ("stoppingAt" IS NOT NULL OR "blockedAt" IS NULL)
    AND "instanceId" NOT LIKE ${`%${idOf("")}`} AND COALESCE("joinedAt", 0) <= ${before})`;
  const hasOpenPermit = sql`EXISTS (SELECT 1 ${STILL_OPEN} WHERE p."haltId" = "Halt"."id")`;
  return sql`SELECT "id", CASE WHEN ${waits} THEN 1 ELSE 0 END AS "waits" FROM "Halt"
    WHERE ${UNRELEASED} AND "drillId" IS NULL AND "at" <= ${before}
      AND CASE WHEN ${waits} THEN "overdueAt" IS NULL ELSE "overdueAt" IS NOT NULL OR ${hasOpenPermit} END
    ORDER BY "seq"`.rows(db, doubtRow);
}

const entryRow = TABLES.Entry.pick({ leaf: true, content: true });

export const earlyReleaseEntries = (db: Db, haltId: string) =>
  sql`SELECT "leaf", "content" FROM "Entry"
    WHERE "seq" IN (SELECT "seq" FROM "EarlyRelease" WHERE "haltId" = ${haltId}) ORDER BY "seq"`.rows(db, entryRow);

// Runs that a check has halted.

const MAX_GROUPS = 100;

/** Each with its check and the time. Without the range, every run would be scanned. */
const HALTED_RUNS = sql`(SELECT r."id", r."agent", r."haltReason", r."haltSeq", f."check", f."at" FROM "Run" r
  JOIN "Finding" f ON f."seq" = r."haltSeq"
    AND f."position" = (SELECT MIN("position") FROM "Finding" WHERE "seq" = r."haltSeq" AND "action" = 'halt')
  WHERE r."haltSeq" > 0) AS "halted"`;

export const groupHaltedRuns = (db: Db) =>
  sql`SELECT "agent", "check", "haltReason", COUNT(*) AS "runs", MIN("at") AS "firstAt", MAX("at") AS "lastAt",
      MAX("haltSeq") AS "lastSeq"
    FROM ${HALTED_RUNS} GROUP BY "agent", "check", "haltReason"
    ORDER BY "lastSeq" DESC LIMIT ${MAX_GROUPS}`.rows(db, haltedRunGroupSchema);

type HaltedRunFilter = { agent?: string; check?: string; haltReason?: string; since?: number; upToSeq: number };

export const haltedRunIds = (
  db: Db,
  { agent, check, haltReason, since = 0, upToSeq }: HaltedRunFilter,
  limit: number,
) =>
  sql`SELECT "id" FROM ${HALTED_RUNS} WHERE "haltSeq" <= ${upToSeq} AND "at" >= ${since}
    ${andEqual({ agent, check, haltReason })} ORDER BY "haltSeq" LIMIT ${limit}`.numbers(db);
