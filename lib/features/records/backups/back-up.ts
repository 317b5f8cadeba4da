import { chmodSync, existsSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { storeFile } from "@/lib/base/db/location";
import { clearOldPages } from "@/lib/base/db/old-pages";
import { writeSetting } from "@/lib/base/db/settings";
import { snapshotStore } from "@/lib/base/db/snapshot";
import type { StoreLocation } from "@/lib/base/db/types";
import { setupProblem } from "@/lib/base/problem";
import { forgetCores } from "@/lib/features/records/secret/running-cores";
import { moveSecretToFile } from "@/lib/ledger/shared-secret";
import { verifyStore } from "@/lib/ledger/verify-store";
import { inScratchFolder, withDatabase } from "./scratch";
import { BACKUP_MARK } from "./settle-restore";

/** A backup is one SQLite file, whichever database it came from, without the secret. It appears only once it has verified. */
export function backUp(source: StoreLocation, path: string, now: number) {
  if (existsSync(path)) throw setupProblem("file_exists", `${path} exists, and a backup never overwrites a file.`);
  return inScratchFolder(dirname(path), async (dataFolder) => {
    await snapshotStore(source, dataFolder);
    const verified = await withDatabase({ dataFolder }, async (db) => {
      await writeSetting(db, BACKUP_MARK, String(now));
      await forgetCores(db);
      await db.session.deleteMany();
      // A store that still holds its secret is the only place that has it, so a restore would find it nowhere.
      const savedSecret = await db.$write((inside) => moveSecretToFile(inside, source.dataFolder));
      await clearOldPages(db);
      return { ...(await verifyStore(db)), savedSecret };
    });
    chmodSync(storeFile(dataFolder), 0o600);
    renameSync(storeFile(dataFolder), path);
    return verified;
  });
}
