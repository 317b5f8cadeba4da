// What people made of flags and samples, for calibration and backtests.

import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { inBatchesOf, placeholders } from "@/lib/base/lists";
import type { Label } from "./review";

export type { Label };

const MAX_LABELS_PER_READ = 10_000;
const MAX_RUNS_PER_QUERY = 500;

/**
 * `check`: a check flagged the step. `hand`: a person did, so `confirmed` is a miss.
 * `sample`: an unflagged run was drawn; `confirmed` is a miss, and `false_alarm` says that the run was clean.
 */
export type LabelSource = "check" | "hand" | "sample";

export interface LabelFilter {
  agent?: string;
  check?: string;
  source?: LabelSource;
  /** By the time of the step, not of the label. */
  since?: number;
}

export interface LabelledStep {
  reviewId: string;
  source: LabelSource;
  /** Empty for a sample, and for a hand flag that blames no check. */
  check: string;
  code: string | null;
  agent: string;
  runId: number | null;
  step: string | null;
  /** The step's position in the ledger; for a sample, that of the run's first step. */
  seq: number;
  label: Label;
}

export type LabelCount = Pick<LabelledStep, "source" | "check" | "agent" | "label"> & {
  /** Steps. A label on a row counts once for each of its repeats. */
  count: number;
};

const SOURCE = `CASE WHEN r."kind" = 'sample' THEN 'sample' WHEN r."flaggedBy" IS NULL THEN 'check' ELSE 'hand' END`;
const LABEL_COLUMN = `CASE r."state" WHEN 'rejected' THEN 'confirmed' ELSE 'false_alarm' END`;
const JOINED = `"Review" r JOIN "ReviewSubject" s ON s."reviewId" = r."id"`;

function conditionsOf({ agent, check, source, since }: LabelFilter) {
  const given = Object.entries({
    'r."agent" = ?': agent,
    'r."check" = ?': check,
    [`${SOURCE} = ?`]: source,
    's."at" >= ?': since,
  }).flatMap(([sql, value]) => (value === undefined ? [] : [{ sql, value }]));
  return { sql: given.map(({ sql }) => ` AND ${sql}`).join(""), values: given.map(({ value }) => value) };
}

function labelsOfBatch(db: Db, runIds: number[]): Promise<LabelledStep[]> {
  return queryRows(
    db,
    `SELECT r."id" AS "reviewId", ${SOURCE} AS "source", r."check", r."code", r."agent", s."runId", s."step", s."seq", ${LABEL_COLUMN} AS "label"
     FROM ${JOINED} WHERE r."state" IN ('approved', 'rejected') AND s."runId" IN (${placeholders(runIds)})
     ORDER BY s."seq" DESC LIMIT ${MAX_LABELS_PER_READ}`,
    ...runIds,
  );
}

export async function labelsOfRuns(db: Db, runIds: number[]): Promise<LabelledStep[]> {
  const labels: LabelledStep[] = [];
  for (const batch of inBatchesOf(MAX_RUNS_PER_QUERY, runIds)) labels.push(...(await labelsOfBatch(db, batch)));
  return labels;
}

/** By source, check, agent and label. */
export function countLabels(db: Db, filter: LabelFilter = {}): Promise<LabelCount[]> {
  const { sql, values } = conditionsOf(filter);
  return queryRows(
    db,
    `SELECT ${SOURCE} AS "source", r."check", r."agent", ${LABEL_COLUMN} AS "label", COUNT(*) AS "count"
     FROM ${JOINED} WHERE r."state" IN ('approved', 'rejected')${sql} GROUP BY 1, 2, 3, 4`,
    ...values,
  );
}
