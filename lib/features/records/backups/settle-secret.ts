import { clearOldPages } from "@/lib/base/db/old-pages";
import { readSetting } from "@/lib/base/db/settings";
import type { Log } from "@/lib/base/log";
import { isProblem } from "@/lib/base/problem";
import { describeLoss, replaceLostSecret } from "@/lib/features/records/secret/reset";
import { sealUnder } from "@/lib/features/records/secret/sealed-values";
import { readRing } from "@/lib/ledger/keyring";
import { addToSecretFile, secretPath } from "@/lib/ledger/secret-file";
import { readSecretRecord, type SecretSettings, secretsAtHand, usesSecretFile } from "@/lib/ledger/shared-secret";
import { openStore, openStoreWithoutSecret, type Store, type StoreOptions } from "@/lib/ledger/store";
import { BACKUP_MARK } from "./settle-restore";

/** Makes a restored store open with the target's settings. If its secret is nowhere, returns the credentials that are lost. */
export async function settleSecret(
  store: Store,
  target: SecretSettings,
  given: string[],
): Promise<string[] | undefined> {
  const { dataFolder } = target;
  const lost = await store.writer.write(async (tx) => {
    if (!(await readSecretRecord(tx.db))) return undefined;
    const ring = await readRing(tx.db, [...given, ...secretsAtHand(target), ...secretsAtHand({ dataFolder })]);
    if (!ring) return replaceLostSecret(tx, "system:restore", target);
    if (usesSecretFile(target)) addToSecretFile(secretPath(dataFolder), ring.secret);
    await sealUnder(tx.db, ring, target.secret ?? ring.secret);
    return undefined;
  });
  await clearOldPages(store.db);
  return lost;
}

/** A backup that was put in place by hand starts without its secret, as one that `restore` put there does. */
export async function openStoreOrBackup(options: StoreOptions, log: Log): Promise<Store> {
  try {
    return await openStore(options);
  } catch (error) {
    if (!isProblem(error) || error.code !== "wrong_secret") throw error;
    const store = await openStoreWithoutSecret(options);
    try {
      if ((await readSetting(store.db, BACKUP_MARK)) === undefined) throw error;
      const lost = await settleSecret(store, options, []);
      if (lost) log.warn(`This backup was restored without its secret. ${describeLoss(lost)}`);
    } finally {
      await store.close();
    }
    return openStore(options);
  }
}
