import Database from "better-sqlite3";
import { codeOf, setupProblem } from "@/lib/base/problem";
import { copyFromPostgresql, copyToPostgresql } from "./copy-store";
import { LOCK_WAIT_MS } from "./limits";
import { storeFile } from "./location";
import { migrate } from "./migrate";
import type { StoreLocation } from "./types";

/** Writes one moment of a store, which may be serving, as a SQLite store in an empty folder. */
export async function snapshotStore({ dataFolder, databaseUrl }: StoreLocation, targetFolder: string): Promise<void> {
  if (databaseUrl) {
    await migrate({ dataFolder: targetFolder });
    return copyFromPostgresql(databaseUrl, storeFile(targetFolder));
  }
  const source = new Database(storeFile(dataFolder), { readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
  try {
    source.prepare("VACUUM INTO ?").run(storeFile(targetFolder));
  } finally {
    source.close();
  }
}

/** Copies the store in the data folder to the shared database. A server still writing to it would fork the ledger. */
export async function loadIntoShared({ dataFolder, databaseUrl }: StoreLocation): Promise<void> {
  if (!databaseUrl) throw new Error("No shared database is named.");
  const source = new Database(storeFile(dataFolder), { fileMustExist: true, timeout: 0 });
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
