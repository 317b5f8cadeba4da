import { z } from "zod";
import { among, andEqual, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";

export const hasReviewDue = (db: Db, now: number) =>
  sql`SELECT 1 FROM "Review" WHERE "dueAt" <= ${now} LIMIT 1`.exists(db);

export const openFlagWith = async (db: Db, repeatKey: string) =>
  (await sql`SELECT "id" FROM "Review" WHERE "repeatKey" = ${repeatKey}`.texts(db))[0];

const WITH_SUBJECTS = sql`"Review" r JOIN "ReviewSubject" s ON s."reviewId" = r."id"`;

export async function storedFlagOf(db: Db, runId: number, seq: number, finding: { check: string; code?: string }) {
  const [id] = await sql`SELECT r."id" FROM ${WITH_SUBJECTS}
    WHERE s."runId" = ${runId} AND s."seq" = ${seq} ${andEqual(finding)} AND r."flaggedBy" IS NULL`.texts(db);
  return id;
}

export const countRunsOf = (db: Db, reviewId: string) =>
  sql`SELECT COUNT(DISTINCT "runId") FROM "ReviewSubject" WHERE "reviewId" = ${reviewId}`.count(db);

const runRow = z.object({ name: z.string(), halted: z.number() });

/** The latest to act first. Only a run's own halt counts: one under a wider halt or a drill can act once that ends. */
export const runsOf = (db: Db, reviewId: string) =>
  sql`SELECT "name", CASE WHEN "id" IN
      (SELECT "runId" FROM "Halt" WHERE "releasedAt" IS NULL AND "drillId" IS NULL) THEN 1 ELSE 0 END AS "halted"
    FROM "Run" WHERE "id" IN (SELECT "runId" FROM "ReviewSubject" WHERE "reviewId" = ${reviewId}
      UNION SELECT "runId" FROM "Review" WHERE "id" = ${reviewId}) ORDER BY "lastSeq" DESC`.rows(db, runRow);

const contentRow = z.object({ seq: z.number(), content: z.string() });

export const contentsUpTo = (db: Db, seqs: number[], maxBytes: number) =>
  sql`SELECT "seq", "content" FROM "Entry"
    WHERE "seq" ${among(seqs)} AND octet_length("content") <= ${maxBytes}`.rows(db, contentRow);

const entryRow = TABLES.Entry.pick({ leaf: true, content: true });

export const entryUpTo = (db: Db, seq: number, maxBytes: number) =>
  sql`SELECT "leaf", "content" FROM "Entry"
    WHERE "seq" = ${seq} AND COALESCE(octet_length("content"), 0) <= ${maxBytes}`.first(db, entryRow);

export const hasContent = (db: Db, seq: number) =>
  sql`SELECT 1 FROM "Entry" WHERE "seq" = ${seq} AND "content" IS NOT NULL`.exists(db);

/** Of these holds' steps, in the ledger and in their own copies. */
export const heldBytes = (db: Db, holds: { id: string; seq: number }[]) =>
  sql`SELECT CAST(COALESCE(SUM("bytes"), 0) AS BIGINT) FROM (
    SELECT octet_length("content") AS "bytes" FROM "Entry" WHERE "seq" ${among(holds.map(({ seq }) => seq))} UNION ALL
    SELECT octet_length("sealed") FROM "HeldStep" WHERE "reviewId" ${among(holds.map(({ id }) => id))}) AS "sizes"`.count(
    db,
  );

const labelRow = z.object({
  /**
   * `check`: a check flagged the step. `hand`: a person did, so `confirmed` is a miss.
   * `sample`: an unflagged run was drawn; `confirmed` is a miss, and `false_alarm` says that the run was clean.
   */
  source: z.enum(["check", "hand", "sample"]),
  /** Empty for a sample, and for a hand flag that blames no check. */
  check: z.string(),
  code: z.string().nullable(),
  agent: z.string(),
  label: z.enum(["confirmed", "false_alarm"]),
});
const LABEL_COLUMNS = sql`CASE WHEN r."kind" = 'sample' THEN 'sample' WHEN r."flaggedBy" IS NULL THEN 'check' ELSE 'hand' END AS "source",
  r."check", r."code", r."agent", CASE r."state" WHEN 'rejected' THEN 'confirmed' ELSE 'false_alarm' END AS "label"`;
const LABELLED = sql`FROM ${WITH_SUBJECTS} WHERE r."state" IN ('approved', 'rejected')`;

const labelledStepRow = labelRow.extend({
  reviewId: z.string(),
  runId: z.number().nullable(),
  step: z.string().nullable(),
  /** The step's position in the ledger; for a sample, that of the run's first step. */
  seq: z.number(),
});
export type LabelledStep = z.infer<typeof labelledStepRow>;

const MAX_LABELS_PER_READ = 10_000;
const MAX_RUNS_PER_READ = 500;

export async function labelsOfRuns(db: Db, runIds: number[]): Promise<LabelledStep[]> {
  const labels: LabelledStep[] = [];
  for (const some of inBatchesOf(MAX_RUNS_PER_READ, runIds)) {
    const statement = sql`SELECT ${LABEL_COLUMNS}, s."reviewId", s."runId", s."step", s."seq" ${LABELLED}
      AND s."runId" ${among(some)} ORDER BY s."seq" DESC LIMIT ${MAX_LABELS_PER_READ}`;
    labels.push(...(await statement.rows(db, labelledStepRow)));
  }
  return labels;
}

/** It counts steps, so a label on a row counts once for each of its repeats. */
const labelCountRow = labelRow.extend({ count: z.number() });
export type LabelCount = z.infer<typeof labelCountRow>;

/** `since` is by the time of the step, not of the label. */
export const countLabels = (db: Db, { agent, since = 0 }: { agent?: string; since?: number } = {}) =>
  sql`SELECT ${LABEL_COLUMNS}, COUNT(*) AS "count" ${LABELLED} AND s."at" >= ${since} ${andEqual({ agent })}
    GROUP BY 1, 2, 3, 4, 5`.rows(db, labelCountRow);
