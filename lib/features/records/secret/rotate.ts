import { setTimeout as sleep } from "node:timers/promises";
import { clearOldPages } from "@/lib/base/db/old-pages";
import type { Db } from "@/lib/base/db/types";
import { setupProblem } from "@/lib/base/problem";
import { saveHeldStep, sealedHeldSteps } from "@/lib/features/reviews/held-step";
import { type Ring, readRing, replacedSecrets, writeRing } from "@/lib/ledger/keyring";
import type { Actor } from "@/lib/ledger/leaf";
import { addToSecretFile, secretPath, writeSecretFile } from "@/lib/ledger/secret-file";
import { newSecret, type SecretSettings, secretsAtHand, usesSecretFile, wrongSecret } from "@/lib/ledger/shared-secret";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { requireCoresReady } from "./running-cores";
import { resealCredentials, resealed, writeSettledRing } from "./sealed-values";

/** SQLite keeps no queue for its lock, so a core gets it only in a gap. */
const PAUSE_BETWEEN_WRITES_MS = 5;

const NO_NEW_SECRET =
  "Set CHECKSIX_SECRET to a new secret, from `checksix secret new`, here and on every core. Until this command has run, give any earlier one in CHECKSIX_OLD_SECRET.";

/** Under the lock, and by what the store says, since another rotation may have followed this one. */
function dropOldFromFile(store: Store, settings: SecretSettings): Promise<void> {
  return store.writer.write(async ({ db }) => {
    const ring = await readRing(db, secretsAtHand(settings));
    if (ring) writeSecretFile(secretPath(settings.dataFolder), [ring.secret]);
  });
}

/** Replaces the secret, and seals the credentials under it. A rotation that was cut short is only taken up again. */
async function switchSecret(tx: Tx, actor: Actor, settings: SecretSettings): Promise<Ring> {
  const inFile = usesSecretFile(settings);
  const secret = inFile ? newSecret() : settings.secret;
  if (!secret) throw setupProblem("no_new_secret", NO_NEW_SECRET);
  const ring = await readRing(tx.db, secretsAtHand(settings));
  if (!ring) throw wrongSecret(settings);
  if (secret === ring.secret) {
    if (replacedSecrets(ring).length > 0) return ring;
    throw setupProblem("no_new_secret", `The store already has this secret. ${NO_NEW_SECRET}`);
  }
  const needed = inFile ? "without CHECKSIX_SECRET" : "with the new CHECKSIX_SECRET";
  await requireCoresReady(tx, `Restart each on this version, ${needed}.`, settings);
  if (inFile) addToSecretFile(secretPath(settings.dataFolder), secret);
  const next: Ring = { secret, eras: [...ring.eras, { from: tx.nextSeq, root: newSecret(), replaced: ring.secret }] };
  await resealCredentials(tx.db, ring, secret);
  await writeRing(tx.db, next);
  await tx.db.session.deleteMany();
  tx.append({ kind: "secret.rotated", actor });
  return next;
}

/** Each can be megabytes, so each has a write of its own. Until the last, the ring opens them with the old secret. */
async function resealHeldSteps({ db, writer }: Store, ring: Ring): Promise<void> {
  // A later rotation takes over all that is left.
  const unlessOvertaken = (change: (db: Db) => Promise<unknown>) =>
    writer.write(async (tx) => (await readRing(tx.db, [ring.secret])) && change(tx.db));
  for await (const value of sealedHeldSteps(db)) {
    const sealed = resealed(value, replacedSecrets(ring), ring.secret);
    if (sealed === undefined) continue;
    await unlessOvertaken((inside) => saveHeldStep(inside, value.place, sealed));
    await sleep(PAUSE_BETWEEN_WRITES_MS);
  }
  await unlessOvertaken((inside) => writeSettledRing(inside, ring));
}

/** It works while cores serve. Returns false if a reader keeps old pages for now. */
export async function rotateSecret(store: Store, actor: Actor, settings: SecretSettings): Promise<boolean> {
  await resealHeldSteps(store, await store.writer.write((tx) => switchSecret(tx, actor, settings)));
  if (usesSecretFile(settings)) await dropOldFromFile(store, settings);
  return clearOldPages(store.db);
}
