import { sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

export const latestPolicyVersions = (db: Db) =>
  sql`SELECT * FROM "PolicyVersion"
    WHERE ("agent", "version") IN (SELECT "agent", MAX("version")
    FROM "PolicyVersion" GROUP BY "agent")`.rows(db, TABLES.PolicyVersion);
