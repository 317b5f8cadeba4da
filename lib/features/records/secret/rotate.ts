import { clearOldPages } from "@/lib/base/db/old-pages";
import { setupProblem } from "@/lib/base/problem";
import { readRing } from "@/lib/ledger/keyring";
import type { Actor } from "@/lib/ledger/leaf";
import { addToSecretFile, secretPath, writeSecretFile } from "@/lib/ledger/secret-file";
import { newSecret, type SecretSettings, secretsAtHand, usesSecretFile, wrongSecret } from "@/lib/ledger/shared-secret";
import type { Store } from "@/lib/ledger/store";
import { requireCoresReady } from "./running-cores";
import { sealUnder } from "./sealed-values";

const NO_NEW_SECRET =
  "Set CHECKSIX_SECRET to a new secret, from `checksix secret new`, here and on every core. Until this command has run, give any earlier one in CHECKSIX_OLD_SECRET.";

/** Under the lock, and by what the store says, since another rotation may have followed this one. */
function dropOldFromFile(store: Store, settings: SecretSettings): Promise<void> {
  return store.writer.write(async ({ db }) => {
    const ring = await readRing(db, secretsAtHand(settings));
    if (ring) writeSecretFile(secretPath(settings.dataFolder), [ring.secret]);
  });
}

/** Replaces the secret in one transaction, while cores serve. Returns false if a reader keeps old pages for now. */
export async function rotateSecret(store: Store, actor: Actor, settings: SecretSettings): Promise<boolean> {
  const inFile = usesSecretFile(settings);
  await store.writer.write(async (tx) => {
    const secret = inFile ? newSecret() : settings.secret;
    if (!secret) throw setupProblem("no_new_secret", NO_NEW_SECRET);
    const ring = await readRing(tx.db, secretsAtHand(settings));
    if (!ring) throw wrongSecret(settings);
    if (secret === ring.secret)
      throw setupProblem("no_new_secret", `The store already has this secret. ${NO_NEW_SECRET}`);
    const needed = inFile ? "without CHECKSIX_SECRET" : "with the new CHECKSIX_SECRET";
    await requireCoresReady(tx, `Restart each on this version, ${needed}.`, settings);
    if (inFile) addToSecretFile(secretPath(settings.dataFolder), secret);
    await sealUnder(tx.db, { ...ring, eras: [...ring.eras, { from: tx.nextSeq, root: newSecret() }] }, secret);
    await tx.db.session.deleteMany();
    tx.append({ kind: "secret.rotated", actor });
  });
  if (inFile) await dropOldFromFile(store, settings);
  return clearOldPages(store.db);
}
