import { chmodSync, copyFileSync, renameSync } from "node:fs";
import { hasStoreFiles, isShared, prepareDataFolder, storeFile } from "@/lib/base/db/location";
import { readSetting } from "@/lib/base/db/settings";
import { readText } from "@/lib/base/files/read";
import { codeOf, setupProblem } from "@/lib/base/problem";
import { readRing } from "@/lib/ledger/keyring";
import { secretsIn } from "@/lib/ledger/secret-file";
import { lacksSecret, readSecretRecord, secretNeeded } from "@/lib/ledger/shared-secret";
import { openStoreWithoutSecret, type StoreOptions } from "@/lib/ledger/store";
import { verifyStore } from "@/lib/ledger/verify-store";
import { moveStore } from "./move-store";
import { inScratchFolder, withDatabase } from "./scratch";
import { BACKUP_MARK, settleRestore } from "./settle-restore";
import { settleSecret } from "./settle-secret";

const MAX_SECRET_FILE_LENGTH = 64 * 1024;

/** Into an empty store only: the one that it replaces may hold the only copy of what happened since. */
export async function restore(path: string, target: StoreOptions, secretFile?: string) {
  const given = secretFile === undefined ? [] : secretsIn(await readText(secretFile, MAX_SECRET_FILE_LENGTH));
  if (lacksSecret(target)) throw secretNeeded();
  if (hasStoreFiles(target)) {
    throw setupProblem(
      "store_not_empty",
      `There is already a store, or its journal, in ${target.dataFolder}. Move that folder away, or set CHECKSIX_DATA to another.`,
    );
  }
  prepareDataFolder(target.dataFolder);
  return inScratchFolder(target.dataFolder, async (dataFolder) => {
    try {
      copyFileSync(path, storeFile(dataFolder));
    } catch (error) {
      throw setupProblem("unreadable_file", `Cannot read ${path} (${codeOf(error)}).`);
    }
    chmodSync(storeFile(dataFolder), 0o600);
    const verified = await withDatabase({ dataFolder }, async (db) => {
      if ((await readSetting(db, BACKUP_MARK)) === undefined)
        throw setupProblem("not_a_backup", `${path} was not written by \`checksix backup\`.`);
      if (secretFile !== undefined && (await readSecretRecord(db)) && !(await readRing(db, given))) {
        const message = `This backup's secret is not in ${secretFile}. Name the secret.key of its time, or leave out --secret-file and lose the stored credentials.`;
        throw setupProblem("wrong_secret", message);
      }
      return verifyStore(db);
    });
    const store = await openStoreWithoutSecret({ dataFolder });
    const lost = await settleRestore(store)
      .then(() => settleSecret(store, target, given))
      .finally(store.close);
    if (isShared(target)) await moveStore({ ...target, dataFolder });
    else renameSync(storeFile(dataFolder), storeFile(target.dataFolder));
    return { ...verified, lost };
  });
}
