import { chmodSync, existsSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { setupProblem } from "@/lib/common/problem";
import { finishScrub } from "@/lib/db/scrub-settings";
import { writeSetting } from "@/lib/db/settings";
import { snapshotStore } from "@/lib/db/snapshot";
import { sqlitePath } from "@/lib/db/sqlite";
import type { StoreLocation } from "@/lib/db/types";
import { moveSecretToFile } from "@/lib/ledger/shared-secret";
import { verifyStore } from "@/lib/ledger/verify-store";
import { forgetCores } from "@/lib/secret/running-cores";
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
      await finishScrub(db);
      return { ...(await verifyStore(db)), savedSecret };
    });
    chmodSync(sqlitePath(dataFolder), 0o600);
    renameSync(sqlitePath(dataFolder), path);
    return verified;
  });
}
