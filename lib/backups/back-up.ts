import { chmodSync, existsSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { setupProblem } from "@/lib/common/problem";
import { writeSetting } from "@/lib/db/settings";
import { snapshotStore } from "@/lib/db/snapshot";
import { sqlitePath } from "@/lib/db/sqlite";
import type { StoreLocation } from "@/lib/db/types";
import { verifyStore } from "@/lib/ledger/verify-store";
import { inScratchFolder, withDatabase } from "./scratch";
import { BACKUP_MARK } from "./settle-restore";

/** A backup is one SQLite file, whichever database it came from. It appears only once it has verified. */
export function backUp(source: StoreLocation, path: string, now: number) {
  if (existsSync(path)) throw setupProblem("file_exists", `${path} exists, and a backup never overwrites a file.`);
  return inScratchFolder(dirname(path), async (dataFolder) => {
    await snapshotStore(source, dataFolder);
    const verified = await withDatabase({ dataFolder }, async (db) => {
      await writeSetting(db, BACKUP_MARK, String(now));
      return verifyStore(db);
    });
    chmodSync(sqlitePath(dataFolder), 0o600);
    renameSync(sqlitePath(dataFolder), path);
    return verified;
  });
}
