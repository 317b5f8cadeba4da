import { sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

export const storedCount = (db: Db, agent: string, key: string) =>
  sql`SELECT * FROM "TripwireCount" WHERE "agent" = ${agent} AND "key" = ${key}`.first(db, TABLES.TripwireCount);
