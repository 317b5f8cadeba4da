import { among, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

export const liveMemos = (db: Db, keys: string[], now: number) =>
  sql`SELECT * FROM "Memo" WHERE "expiresAt" > ${now} AND "key" ${among(keys)}`.rows(db, TABLES.Memo);
