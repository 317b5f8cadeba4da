import { setupProblem } from "@/lib/common/problem";
import { migrate } from "@/lib/db/migrate";
import { writeSetting } from "@/lib/db/settings";
import { loadIntoPostgresql } from "@/lib/db/snapshot";
import { readHead } from "@/lib/db/sql";
import { MOVED_MARK } from "@/lib/ledger/store";
import { verifyStore } from "@/lib/ledger/verify-store";
import { withDatabase } from "./scratch";

/** From SQLite to an empty PostgreSQL database. Returns the head, which the copy was verified to have too. */
export async function moveStore(dataFolder: string, databaseUrl: string) {
  const target = { dataFolder, databaseUrl };
  if ((await withDatabase(target, readHead)).size > 0) {
    throw setupProblem("store_not_empty", "The PostgreSQL database already holds a ledger. Name an empty one.");
  }
  await migrate({ dataFolder });
  await loadIntoPostgresql(dataFolder, databaseUrl);
  const source = await withDatabase({ dataFolder }, readHead);
  const verified = await withDatabase(target, (db) => verifyStore(db, { checkpoints: [source] }));
  await withDatabase({ dataFolder }, (db) => writeSetting(db, MOVED_MARK, verified.root));
  return verified;
}
