// Most of these are on a step's path, whenever its caches miss or another core has written.
import type { z } from "zod";
import { among, andEqual, joined, type Sql, sql, TABLES, textAt } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { kindIn, sizesWhere } from "@/lib/ledger/entry-store";

export const runNamed = (db: Db, agent: string, name: string) =>
  sql`SELECT * FROM "Run" WHERE "agent" = ${agent} AND "name" = ${name}`.first(db, TABLES.Run);

export const conversationById = (db: Db, id: number) =>
  sql`SELECT * FROM "Conversation" WHERE "id" = ${id}`.first(db, TABLES.Conversation);

const turnRow = TABLES.Run.pick({ id: true, agent: true, conversation: true, conversationId: true });
export type Turn = z.infer<typeof turnRow>;

export const runsMarkedAfter = (db: Db, seq: number, limit: number) =>
  sql`SELECT "id", "agent", "conversation", "conversationId" FROM "Run"
    WHERE "markedSeq" > ${seq} ORDER BY "markedSeq" LIMIT ${limit}`.rows(db, turnRow);

/** The ids of the runs of its conversation, whether steps named that or the model proxy found it. */
export const turnsOf = ({ agent, conversation, conversationId }: Omit<Turn, "id">) =>
  sql`SELECT "id" FROM "Run" WHERE "agent" = ${agent} AND "conversation" = ${conversation}
    UNION SELECT "id" FROM "Run" WHERE "conversationId" = ${conversationId}`;

/** The turns of each run in a lineage, and the ancestors of all those. Its first run may not have begun. */
function above(lineage: Turn[]) {
  const ids = lineage.flatMap(({ id, conversationId }) => [id, conversationId ?? id]);
  return sql`above("id") AS (SELECT "id" FROM "Run" WHERE "id" ${among(ids)} UNION ${joined(lineage.map(turnsOf), " UNION ")}
    UNION SELECT r."parentId" FROM above CROSS JOIN "Run" r WHERE r."id" = above."id" AND r."parentId" IS NOT NULL)`;
}

const placedRow = turnRow.extend(TABLES.Run.pick({ parentId: true }).shape);
export type PlacedRun = z.infer<typeof placedRow>;

/** Those from which a turn was handed over. */
export const runsAbove = (db: Db, lineage: Turn[]) =>
  sql`WITH RECURSIVE ${above(lineage)} SELECT "id", "agent", "conversation", "conversationId", "parentId" FROM "Run"
    WHERE "id" IN (SELECT r."parentId" FROM above CROSS JOIN "Run" r WHERE r."id" = above."id")`.rows(db, placedRow);

/** The ids of the runs whose calls a rule sees: those `above`, their other turns, and every run under any of them. */
export const runsAround = (lineage: Turn[]) =>
  sql`WITH RECURSIVE ${above(lineage)},
    named AS (SELECT DISTINCT r."agent", r."conversation", r."conversationId"
      FROM above CROSS JOIN "Run" r WHERE r."id" = above."id"),
    around("id") AS (SELECT "id" FROM above
      UNION SELECT r."id" FROM named n CROSS JOIN "Run" r WHERE r."agent" = n."agent" AND r."conversation" = n."conversation"
      UNION SELECT r."id" FROM named n CROSS JOIN "Run" r WHERE r."conversationId" = n."conversationId"
      UNION SELECT r."id" FROM around CROSS JOIN "Run" r WHERE r."parentId" = around."id")
    SELECT "id" FROM around`;

/** It begins with SELECT, as a query for a limited person must. */
export const idsOfRunsAround = (db: Db, lineage: Turn[]) =>
  sql`SELECT "id" FROM (${runsAround(lineage)}) AS ids`.numbers(db);

/** Of the steps that bear on `calls` and `user`. With no order, the search can stop at the limit. */
export const sizesOfStepsAround = (
  db: Db,
  lineage: Turn[],
  after: number,
  { limit, inOrder }: { limit: number; inOrder: boolean },
) =>
  sizesWhere(
    db,
    sql`"runId" IN (${runsAround(lineage)}) AND "seq" > ${after} AND ${kindIn("step")}
      AND "stage" IN ('observe', 'decide', 'act') ${inOrder ? sql`ORDER BY "seq"` : sql``} LIMIT ${limit}`,
  );

/** Newest first. */
export const sizesOfLatestSteps = (db: Db, lineage: Turn[], limit: number) =>
  sizesWhere(db, sql`"runId" IN (${runsAround(lineage)}) AND ${kindIn("step")} ORDER BY "seq" DESC LIMIT ${limit}`);

export const leavesOfStepsSince = (db: Db, lineage: Turn[], seq: number, limit: number) =>
  sql`SELECT "leaf" FROM "Entry" WHERE "runId" IN (${runsAround(lineage)}) AND "seq" >= ${seq} AND ${kindIn("step")}
    AND "stage" IN ('observe', 'decide') LIMIT ${limit}`.texts(db);

const stepOfTurnRow = turnRow.extend(TABLES.Entry.pick({ leaf: true, content: true }).shape);
export type StepOfTurn = z.infer<typeof stepOfTurnRow>;

export const stepsOfTurnsAt = (db: Db, entries: { seq: number }[]) =>
  sql`SELECT e."leaf", e."content", r."id", r."agent", r."conversation", r."conversationId"
    FROM "Entry" e JOIN "Run" r ON r."id" = e."runId"
    WHERE e."seq" ${among(entries.map(({ seq }) => seq))} ORDER BY e."seq"`.rows(db, stepOfTurnRow);

const sizedRow = TABLES.Run.pick({ id: true, steps: true });

export const latestTurns = (db: Db, run: Turn, { marked, limit }: { marked: boolean; limit: number }) =>
  sql`SELECT "id", "steps" FROM "Run" WHERE "id" IN (${turnsOf(run)})
    AND COALESCE("markedSeq", 0) ${marked ? sql`>` : sql`=`} 0 ORDER BY "id" DESC LIMIT ${limit}`.rows(db, sizedRow);

export const parentsOfRunsAfter = (db: Db, id: number) =>
  sql`SELECT "parentId" FROM "Run" WHERE "id" > ${id} AND "parentId" IS NOT NULL ORDER BY "id"`.numbers(db);

const pastRow = TABLES.Entry.pick({ leaf: true, notes: true });
const PAST_KINDS = kindIn("step", "step.repeated", "permit.replaced", "permit.lapsed");

export const historyAfter = (db: Db, runId: number, seq: number, limit: number) =>
  sql`SELECT "leaf", "notes" FROM "Entry"
    WHERE "runId" = ${runId} AND "seq" > ${seq} AND ${PAST_KINDS} ORDER BY "seq" LIMIT ${limit}`.rows(db, pastRow);

const summaryRow = TABLES.RunSummary.pick({ seq: true, data: true });

export const summaryAfter = (db: Db, runId: number, seq: number, format: string) =>
  sql`SELECT "seq", "data" FROM "RunSummary"
    WHERE "runId" = ${runId} AND "seq" > ${seq} AND "format" = ${format}`.first(db, summaryRow);

export const deleteSummaries = (db: Db, runIds: number[]) =>
  sql`DELETE FROM "RunSummary" WHERE "runId" ${among(runIds)}`.run(db);

/** Every entry under the keys of `all`, and the latest under each of `latest`. */
export function indexedEntries(db: Db, runId: number, upTo: number, keys: { all: string[]; latest: string[] }) {
  const under = (some: string[]) =>
    sql`FROM "RunIndex" WHERE "runId" = ${runId} AND "key" ${among(some)} AND "seq" <= ${upTo}`;
  return sql`SELECT "leaf", "notes" FROM "Entry" WHERE "seq" IN (SELECT "seq" ${under(keys.all)}
    UNION ALL SELECT MAX("seq") ${under(keys.latest)} GROUP BY "key") ORDER BY "seq"`.rows(db, pastRow);
}

export const usageOn = (db: Db, agent: string, day: number) =>
  sql`SELECT * FROM "DailyUsage" WHERE "agent" = ${agent} AND "day" = ${day}`.first(db, TABLES.DailyUsage);

export const ratedPermitsAfter = (db: Db, agent: string, seq: number, at: number) =>
  sql`SELECT * FROM "RatedPermit"
    WHERE "agent" = ${agent} AND "seq" > ${seq} AND "at" > ${at} ORDER BY "seq"`.rows(db, TABLES.RatedPermit);

export const setPermitHolder = (db: Db, seq: number, instance: string | null) =>
  sql`UPDATE "Permit" SET "instance" = ${instance} WHERE "seq" = ${seq}`.run(db);

export const hasOverduePermit = (db: Db, now: number) =>
  sql`SELECT 1 FROM "Permit" WHERE "lapsesAt" <= ${now} LIMIT 1`.exists(db);

interface RunsNearHalts {
  /** Halted as a whole. */
  haltedAgents: string[];
  /** The rest narrow the list. */
  agents: string[];
  prefix?: string;
  outcome?: string;
  before?: number;
  limit: number;
}

const NAMED_BY_HALT = sql`SELECT "runId" FROM "Halt" WHERE "releasedAt" IS NULL AND "runId" IS NOT NULL`;
const HALTED_SINGLY = sql`${NAMED_BY_HALT} UNION ALL SELECT "id" FROM "Run" WHERE "haltSeq" > 0
  UNION ALL SELECT "id" FROM "Run" WHERE "conversationId" IS NOT NULL
    AND "conversationId" IN (SELECT "conversationId" FROM "Run" WHERE "id" IN (${NAMED_BY_HALT}))`;

/** Newest first: every halted run, and those that would be but for `watch` mode or an early release. */
export function idsOfRunsNearHalts(db: Db, { haltedAgents, agents, prefix, outcome, before, limit }: RunsNearHalts) {
  const named = prefix === undefined ? sql`` : sql`AND "name" >= ${prefix} AND "name" < ${`${prefix}\u{10FFFF}`}`;
  const newest = (condition: Sql) => sql`SELECT "id" FROM (SELECT "id" FROM "Run" WHERE ${condition} ${named}
    ${andEqual({ outcome })} AND "id" < ${before ?? Number.MAX_SAFE_INTEGER} ORDER BY "id" DESC LIMIT ${limit}) AS "newest"`;
  const halted = new Set(haltedAgents);
  const ofHaltedAgents = sql`"agent" ${among(agents.filter((name) => halted.has(name)))}`;
  // Joining an empty text keeps SQLite from reading every run of these agents by their index.
  const ofOthers = sql`"agent" || '' ${among(agents)} AND "id" IN (${HALTED_SINGLY}
    UNION ALL SELECT "runId" FROM "Ancestry" WHERE "ancestorId" IN (${HALTED_SINGLY})
    UNION ALL SELECT "runId" FROM "Ancestry" WHERE "otherAgent" ${among(haltedAgents)})`;
  return sql`${newest(ofHaltedAgents)} UNION ${newest(ofOthers)} ORDER BY 1 DESC LIMIT ${limit}`.numbers(db);
}

/** The runs of those entries that are steps from a trace. */
export const idsOfRunsTracedAt = (db: Db, seqs: number[]) =>
  sql`SELECT "runId" FROM "Entry" WHERE "seq" ${among(seqs)}
    AND ${textAt(sql`"leaf"`, "facts", "traced")} IS NOT NULL`.numbers(db);
