import { setupProblem } from "@/lib/base/problem";
import { askAgain } from "@/lib/features/reviews/close-hold";
import { rekeyFlags } from "@/lib/features/reviews/rekey-flags";
import { Keyring, type Ring, readRing, writeRing } from "@/lib/ledger/keyring";
import type { Actor } from "@/lib/ledger/leaf";
import { addToSecretFile, secretPath } from "@/lib/ledger/secret-file";
import {
  lacksSecret,
  newSecret,
  readSecretRecord,
  type SecretSettings,
  secretNeeded,
  secretsAtHand,
  usesSecretFile,
} from "@/lib/ledger/shared-secret";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { requireCoresReady } from "./running-cores";
import { lostCredentials } from "./sealed-values";

export function describeLoss(credentials: string[]): string {
  const entered =
    credentials.length > 0
      ? `An admin must enter these again: ${credentials.join("; ")}.`
      : "No stored credential is lost.";
  return `${entered} Sign-ins, calendar addresses and parent tokens end.`;
}

/** Gives a store whose secret is lost another. Returns the credentials that went with the old one. */
export async function replaceLostSecret(tx: Tx, actor: Actor, settings: SecretSettings): Promise<string[]> {
  if (lacksSecret(settings)) throw secretNeeded();
  const secret = settings.secret ?? newSecret();
  if (usesSecretFile(settings)) addToSecretFile(secretPath(settings.dataFolder), secret);
  const ring: Ring = { secret, eras: [{ from: tx.nextSeq, root: newSecret() }] };
  await writeRing(tx.db, ring);
  const keys = new Keyring(ring, settings).keys();
  await rekeyFlags(tx.db, keys);
  // Their sealed copies are gone, and nobody approves a step that they cannot read.
  await askAgain(tx, "secret");
  await tx.db.session.deleteMany();
  const lost = await lostCredentials(tx.db, secret);
  tx.append({ kind: "secret.reset", actor, facts: { lostCredentials: lost.length } });
  return lost;
}

/** Unless `confirmed`, it only says what would be lost. */
export function resetSecret(store: Store, actor: Actor, settings: SecretSettings, confirmed: boolean) {
  return store.writer.write(async (tx) => {
    if (!(await readSecretRecord(tx.db)) || (await readRing(tx.db, secretsAtHand(settings))))
      throw setupProblem(
        "secret_not_lost",
        "This store's secret is not lost. `checksix secret rotate` changes it, and loses nothing.",
      );
    await requireCoresReady(tx, "Look for the secret in their settings. If it is not there, stop them.");
    if (confirmed) return replaceLostSecret(tx, actor, settings);
    throw setupProblem(
      "not_confirmed",
      `Nothing was changed. With --yes: ${describeLoss(await lostCredentials(tx.db))}`,
    );
  });
}
