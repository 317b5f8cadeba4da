import { readHead } from "@/lib/base/db/head";
import { writeSetting } from "@/lib/base/db/settings";
import { loadIntoShared } from "@/lib/base/db/snapshot";
import { setupProblem } from "@/lib/base/problem";
import { forgetCores } from "@/lib/features/records/secret/running-cores";
import { sealUnder } from "@/lib/features/records/secret/sealed-values";
import { readRing } from "@/lib/ledger/keyring";
import {
  moveSecretToFile,
  readSecretRecord,
  type SecretSettings,
  secretNeeded,
  secretsAtHand,
  wrongSecret,
} from "@/lib/ledger/shared-secret";
import { MOVED_MARK } from "@/lib/ledger/store";
import { verifyStore } from "@/lib/ledger/verify-store";
import { withDatabase } from "./scratch";

/** From SQLite to an empty PostgreSQL database. Returns the head, which the copy was verified to have too. */
export async function moveStore(target: SecretSettings) {
  const { dataFolder, secret } = target;
  if ((await withDatabase(target, readHead)).size > 0) {
    throw setupProblem("store_not_empty", "The PostgreSQL database already holds a ledger. Name an empty one.");
  }
  if (!secret) throw secretNeeded();
  const ring = await withDatabase({ dataFolder }, async (db) => {
    // First, since PostgreSQL keeps old rows, and its log, long after a change.
    await db.$write((inside) => moveSecretToFile(inside, dataFolder));
    const found = await readRing(db, [...secretsAtHand({ dataFolder }), ...secretsAtHand(target)]);
    if (!found && (await readSecretRecord(db))) throw wrongSecret({ dataFolder });
    return found;
  });
  await loadIntoShared(target);
  const source = await withDatabase({ dataFolder }, readHead);
  const verified = await withDatabase(target, async (db) => {
    await forgetCores(db);
    if (ring && ring.secret !== secret) await db.$write((inside) => sealUnder(inside, ring, secret));
    return verifyStore(db, { checkpoints: [source] });
  });
  await withDatabase({ dataFolder }, (db) => writeSetting(db, MOVED_MARK, verified.root));
  return verified;
}
