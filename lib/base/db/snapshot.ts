import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { codeOf, setupProblem } from "@/lib/base/problem";
import { copyFromPostgresql, copyToPostgresql } from "./copy-store";
import { storeFile } from "./location";
import { migrate } from "./migrate";
import { SqliteThread } from "./sqlite-thread";
import type { StoreLocation } from "./types";

/** Short, so that little is ever waiting for the disk. */
const SYNC_EVERY_MS = 5;

/** One sync of a whole large file would hold up every commit on that disk, a halt's too. */
async function syncingAsItGrows(path: string, fill: () => Promise<unknown>): Promise<void> {
  const file = await open(path, "a");
  try {
    const filled = fill().then(() => true);
    while (!(await Promise.race([filled, sleep(SYNC_EVERY_MS, false)]))) await file.datasync();
  } finally {
    await file.close();
  }
}

/** Writes one moment of a store, which may be serving, as a SQLite store in an empty folder. */
export async function snapshotStore({ dataFolder, databaseUrl }: StoreLocation, targetFolder: string): Promise<void> {
  const target = storeFile(targetFolder);
  if (databaseUrl) {
    await migrate({ dataFolder: targetFolder });
    return syncingAsItGrows(target, () => copyFromPostgresql(databaseUrl, target));
  }
  const source = new SqliteThread(dataFolder);
  const copy = () => source.send([{ do: "change", sql: "VACUUM INTO ?", values: [target] }]);
  return syncingAsItGrows(target, copy).finally(() => source.close());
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
