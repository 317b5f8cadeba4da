import { isProblem, setupProblem } from "@/lib/base/problem";
import { causeOf } from "./errors";
import { prepareDataFolder } from "./location";
import { pendingMigrations, readMigrations, SELECT_APPLIED } from "./migrations";
import { raw } from "./sql";
import type { Db, StoreLocation } from "./types";

/** Creates the store or brings it up to date, and returns the names of the migrations that it applied. */
export async function migrate({ dataFolder, databaseUrl }: StoreLocation): Promise<string[]> {
  try {
    if (databaseUrl) {
      const { migratePostgresql } = await import("./migrate-postgresql");
      return await migratePostgresql(databaseUrl, readMigrations("postgresql"));
    }
    prepareDataFolder(dataFolder);
    const { migrateSqlite } = await import("./migrate-sqlite");
    return migrateSqlite(dataFolder, readMigrations("sqlite"));
  } catch (error) {
    if (isProblem(error)) throw error;
    const place = databaseUrl ? "the database that CHECKSIX_DATABASE_URL names" : `the store in ${dataFolder}`;
    throw setupProblem("store_unavailable", `Cannot open ${place}: ${causeOf(error)}.`, error);
  }
}

export async function countPendingMigrations(db: Db): Promise<number> {
  const applied = await raw(SELECT_APPLIED).texts(db);
  return pendingMigrations(readMigrations(db.$traits.name), applied).length;
}
