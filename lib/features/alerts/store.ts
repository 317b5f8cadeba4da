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

/** Datadog takes no more. */
const MAX_ENTRIES_PER_REQUEST = 1000;
/** A receiver that refuses one entry for its size would stop the feed for good. Several take no more than 1 MB. */
export const MAX_REQUEST_BYTES = 512 * 1024;

const sizeRow = z.object({ seq: z.number(), bytes: z.number() });
const isSent = (withContent: boolean) => sql`octet_length("content") <= ${withContent ? MAX_REQUEST_BYTES : -1}`;

/** Neither database reads a value to tell its length. */
export const sizesAfter = (db: Db, after: number, withContent: boolean) =>
  sql`SELECT "seq", octet_length("leaf") + octet_length("hashes")
      + CASE WHEN ${isSent(withContent)} THEN octet_length("content") ELSE 0 END AS "bytes"
    FROM "Entry" WHERE "seq" > ${after} ORDER BY "seq" LIMIT ${MAX_ENTRIES_PER_REQUEST}`.rows(db, sizeRow);

const entryRow = TABLES.Entry.pick({
  seq: true,
  at: true,
  kind: true,
  actor: true,
  agent: true,
  outcome: true,
  leaf: true,
  hashes: true,
  salt: true,
  content: true,
});
export type FeedEntry = z.infer<typeof entryRow>;

/** `content` is null where it is not to be sent. */
export const entriesToSend = (db: Db, after: number, upTo: number, withContent: boolean) =>
  sql`SELECT "seq", "at", "kind", "actor", "agent", "outcome", "leaf", "hashes", "salt",
      CASE WHEN ${isSent(withContent)} THEN "content" END AS "content"
    FROM "Entry" WHERE "seq" > ${after} AND "seq" <= ${upTo} ORDER BY "seq"`.rows(db, entryRow);

/** A time after `latest` means that the clock was set back. */
export const dueFeeds = (db: Db, size: number, now: number, latest: number) =>
  sql`SELECT "id" FROM "Destination" WHERE "sentUpTo" < ${size} AND ("sendAt" <= ${now} OR "sendAt" > ${latest})`.texts(
    db,
  );

const lagRow = z.object({ id: z.string(), name: z.string(), entries: z.number(), since: z.number().nullable() });

/** `since` is when its next entry began to wait: one from before the feed waits only from the feed's start. */
export const lagsOfFeeds = (db: Db) =>
  sql`SELECT d."id", d."name", (SELECT "size" FROM "LedgerHead") - d."sentUpTo" AS "entries",
      CASE WHEN e."at" < d."createdAt" THEN d."createdAt" ELSE e."at" END AS "since"
    FROM "Destination" d LEFT JOIN "Entry" e ON e."seq" = d."sentUpTo" + 1 WHERE d."sentUpTo" IS NOT NULL`.rows(
    db,
    lagRow,
  );
