import Database from "better-sqlite3";
import { codeOf, setupProblem } from "@/lib/base/problem";
import { copyFromPostgresql, copyToPostgresql } from "./copy-store";
import { LOCK_WAIT_MS } from "./limits";
import { migrate } from "./migrate";
import { sqlitePath } from "./sqlite";
import type { StoreLocation } from "./types";

/** Writes one moment of a store, which may be serving, as a SQLite store in an empty folder. */
export async function snapshotStore({ dataFolder, databaseUrl }: StoreLocation, targetFolder: string): Promise<void> {
  if (databaseUrl) {
    await migrate({ dataFolder: targetFolder });
    return copyFromPostgresql(databaseUrl, sqlitePath(targetFolder));
  }
  const source = new Database(sqlitePath(dataFolder), { readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
  try {
    source.prepare("VACUUM INTO ?").run(sqlitePath(targetFolder));
  } finally {
    source.close();
  }
}

/** Copies a SQLite store that nothing else has open. A server still writing to it would fork the ledger. */
export async function loadIntoPostgresql(dataFolder: string, databaseUrl: string): Promise<void> {
  const source = new Database(sqlitePath(dataFolder), { fileMustExist: true, timeout: 0 });
  try {
    source.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    await copyToPostgresql(source, databaseUrl);
  } catch (error) {
    if (codeOf(error) !== "SQLITE_BUSY") throw error;
    throw setupProblem("store_in_use", `A server is using the store in ${dataFolder}. Stop it first.`);
  } finally {
    source.close();
  }
}
