import { APPEND_CHANNEL } from "./head";
import { sql } from "./sql";
import type { Db } from "./types";

/** Cores of release 0.1.0 do not announce themselves, but each keeps a session that listens, with the name unquoted. */
export async function countEarlierCores(db: Db): Promise<number> {
  if (db.$traits.name !== "postgresql") return 0;
  const listening = `LISTEN ${APPEND_CHANNEL}`;
  return sql`SELECT COUNT(*) FROM pg_stat_activity
    WHERE datname = current_database() AND query = ${listening}`.count(db);
}
