import { sql } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

/** A drill has been run, and none has passed since then. */
export const isUnprovenSince = (db: Db, at: number) =>
  sql`SELECT 1 FROM "Drill" WHERE "endedAt" IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM "Drill" WHERE "state" = 'passed' AND "endedAt" >= ${at}) LIMIT 1`.exists(db);
