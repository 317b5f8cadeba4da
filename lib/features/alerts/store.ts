import { z } from "zod";
import { among, holdsText, raw, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { MINUTE_MS } from "@/lib/base/time";
import { HALT_KINDS } from "./alert";

export const hasNewsToDispatch = (db: Db, now: number) =>
  sql`SELECT 1 FROM "Alert" WHERE "pending" = TRUE
    UNION ALL SELECT 1 FROM "Page" WHERE "dueAt" <= ${now} LIMIT 1`.exists(db);

export const hasBeatDue = (db: Db, now: number) =>
  sql`SELECT 1 FROM "Destination" WHERE "nextBeatAt" <= ${now}`.exists(db);

export const hasFailed = (db: Db, times: number) =>
  sql`SELECT 1 FROM "Destination" WHERE "failures" >= ${times}`.exists(db);

export const isAlertOpen = (db: Db, key: string) =>
  sql`SELECT 1 FROM "Alert" WHERE "key" = ${key} AND "resolvedAt" IS NULL`.exists(db);

export const hasHaltedRunsSince = (db: Db, at: number) =>
  sql`SELECT 1 FROM "Rollup" WHERE "metric" = 'runs' AND "key" = 'halted' AND "grainMs" = ${MINUTE_MS}
    AND "bucketAt" > ${at} LIMIT 1`.exists(db);

const dueRow = TABLES.Delivery.pick({ id: true, destinationId: true });

/** Only the oldest of each destination and lane may go, so that nothing is resolved or released before it was raised. */
export function dueDeliveries(db: Db, now: number) {
  const lane = sql`CASE WHEN "kind" ${among(HALT_KINDS)} THEN 'halt' ELSE "kind" END`;
  const oldest = sql`SELECT MIN("position") FROM "Delivery" WHERE "state" = 'waiting' GROUP BY "destinationId", ${lane}`;
  return sql`SELECT "id", "destinationId" FROM "Delivery"
    WHERE "position" IN (${oldest}) AND "dueAt" <= ${now} ORDER BY "position"`.rows(db, dueRow);
}

/** The kinds whose summaries quote a person. All others hold only names and counts. */
const QUOTING = sql`"kind" IN ('halt', 'halt_released')`;

const summaryRow = z.object({ id: z.string(), text: z.string() });

/** Rewrites the summaries that hold `lead`, and returns how many changed. */
export async function rewriteSummaries(
  db: Db,
  [table, column]: ["Alert", "summary"] | ["Page", "summary" | "latestSummary"],
  lead: string,
  rewrite: (summary: string) => string,
): Promise<number> {
  const [rows, summary] = [raw(`"${table}"`), raw(`"${column}"`)];
  const holding = sql`SELECT "id", ${summary} AS "text" FROM ${rows} WHERE ${QUOTING} AND ${holdsText(column, lead)}`;
  const changed = (await holding.rows(db, summaryRow)).filter(({ text }) => rewrite(text) !== text);
  for (const { id, text } of changed)
    await sql`UPDATE ${rows} SET ${summary} = ${rewrite(text)} WHERE "id" = ${id}`.run(db);
  return changed.length;
}

export function deliveriesHolding(db: Db, text: string) {
  const holding = holdsText("message", JSON.stringify(text).slice(1, -1));
  return sql`SELECT * FROM "Delivery" WHERE ${QUOTING} AND ${holding}`.rows(db, TABLES.Delivery);
}
