// What can be told of a store before it is opened.
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf, setupProblem } from "@/lib/base/problem";
import type { StoreLocation } from "./types";

/** The one file of a store that is kept in a folder. A backup has the same form. */
export const storeFile = (dataFolder: string): string => join(dataFolder, "checksix.db");

/** Whether cores on several hosts can share the store. If so, nothing that all of them need can be in the data folder. */
export const isShared = ({ databaseUrl }: StoreLocation): boolean => Boolean(databaseUrl);

/** A shared store must be opened to tell. */
export const isKnownAbsent = (location: StoreLocation): boolean =>
  !isShared(location) && !existsSync(storeFile(location.dataFolder));

/** SQLite would replay a journal that was left behind over a file that is put in its place. */
export const hasStoreFiles = (location: StoreLocation): boolean =>
  !isShared(location) && ["", "-wal", "-shm"].some((suffix) => existsSync(storeFile(location.dataFolder) + suffix));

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

/** These two hand the store, and no other setting, to a process that we start. */
export const locationOf = ({ dataFolder, databaseUrl }: StoreLocation): StoreLocation => ({ dataFolder, databaseUrl });
export const environmentOf = ({ dataFolder, databaseUrl }: StoreLocation) => ({
  CHECKSIX_DATA: dataFolder,
  CHECKSIX_DATABASE_URL: databaseUrl,
});
