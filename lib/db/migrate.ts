import { accessSync, constants, mkdirSync } from "node:fs";
import { codeOf, isProblem, messageOf, setupProblem } from "@/lib/common/problem";
import { readMigrations } from "./migrations";
import type { StoreLocation } from "./types";

export function prepareDataFolder(dataFolder: string): void {
  try {
    mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    accessSync(dataFolder, constants.W_OK);
  } catch (error) {
    throw setupProblem(
      "data_folder_unwritable",
      `Cannot write to the data folder ${dataFolder} (${codeOf(error)}). Set CHECKSIX_DATA to a folder that you can write to.`,
      error,
    );
  }
}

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
    throw setupProblem("store_unavailable", `Cannot open ${place}: ${messageOf(error) || codeOf(error)}.`, error);
  }
}
