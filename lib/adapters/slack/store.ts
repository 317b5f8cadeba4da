import { sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

/** So that a flood in one channel keeps no other waiting. */
const MAX_HOLDS_PER_CHANNEL = 20;

/** The messages that may be out of date, halts first. A hold's changes only when it closes or is erased. */
export const dueMessages = (db: Db, now: number) =>
  sql`SELECT * FROM "SlackMessage" WHERE "id" IN (
      SELECT "id" FROM (
        SELECT "id", "kind", ROW_NUMBER() OVER (PARTITION BY "channel", "kind" ORDER BY "dueAt") AS "place"
        FROM "SlackMessage" m WHERE "dueAt" <= ${now} AND ("kind" <> 'hold' OR "ts" IS NULL
          OR NOT EXISTS (SELECT 1 FROM "Review" r JOIN "Entry" e ON e."seq" = r."seq"
            WHERE r."id" = m."subject" AND r."state" = 'open' AND e."content" IS NOT NULL))
      ) AS "due" WHERE "kind" <> 'hold' OR "place" <= ${MAX_HOLDS_PER_CHANNEL})
    ORDER BY CASE "kind" WHEN 'halt' THEN 0 ELSE 1 END, "dueAt"`.rows(db, TABLES.SlackMessage);
