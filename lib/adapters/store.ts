import { z } from "zod";
import { among, holdsText, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

export const liveMemos = (db: Db, keys: string[], now: number) =>
  sql`SELECT * FROM "Memo" WHERE "expiresAt" > ${now} AND "key" ${among(keys)}`.rows(db, TABLES.Memo);

const IS_STEP = sql`e."kind" = 'step'`;

export const lastStepOfRun = async (db: Db, agent: string, run: string): Promise<string | undefined> =>
  (
    await sql`SELECT e."leaf" FROM "Entry" e
      WHERE e."runId" = (SELECT "id" FROM "Run" WHERE "agent" = ${agent} AND "name" = ${run}) AND ${IS_STEP}
      ORDER BY e."seq" DESC LIMIT 1`.texts(db)
  )[0];

const stepRow = TABLES.Entry.pick({ seq: true, outcome: true }).extend({
  runId: z.number(),
  lastAt: z.number(),
  /** Of an open permit: the instance that holds it, or empty if that has no name. */
  holder: z.string().nullable(),
  /** The run's first response after it. */
  answeredSeq: z.number().nullable(),
});
export type StepOfRun = z.infer<typeof stepRow>;

/** It reads back from the run's end, near which such a step is. */
const seqOfStep = (id: string) =>
  sql`(SELECT e."seq" FROM "Entry" e WHERE e."runId" = r."id" AND ${IS_STEP}
    AND ${holdsText("leaf", `"step":${JSON.stringify(id)}`)} ORDER BY e."seq" DESC LIMIT 1)`;

const stepAt = (db: Db, agent: string, run: string, seq: Sql) =>
  sql`SELECT e."seq", e."outcome", r."id" AS "runId", r."lastAt",
      (SELECT COALESCE(p."instance", '') FROM "Permit" p WHERE p."seq" = e."seq") AS "holder",
      (SELECT MIN(a."seq") FROM "Entry" a WHERE a."runId" = r."id" AND a."seq" > e."seq"
        AND a."stage" = 'respond' AND a."outcome" IN ('proceed', 'flag')) AS "answeredSeq"
    FROM "Run" r, "Entry" e WHERE r."agent" = ${agent} AND r."name" = ${run} AND e."seq" = ${seq}`.first(db, stepRow);

export const stepOfRun = (db: Db, agent: string, run: string, id: string) => stepAt(db, agent, run, seqOfStep(id));

/** The run's first permit for the tool after the step `id`. */
export const permitAfter = (db: Db, agent: string, run: string, id: string, tool: string) =>
  stepAt(
    db,
    agent,
    run,
    sql`(SELECT e."seq" FROM "Entry" e WHERE e."runId" = r."id" AND e."seq" > ${seqOfStep(id)}
    AND ${IS_STEP} AND e."stage" = 'decide' AND e."outcome" IN ('proceed', 'flag')
    AND ${holdsText("leaf", `"tool":${JSON.stringify(tool)}`)} ORDER BY e."seq" LIMIT 1)`,
  );
