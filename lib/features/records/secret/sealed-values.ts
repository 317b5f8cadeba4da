import type { Db } from "@/lib/base/db/types";
import { sealText, unsealText } from "@/lib/base/sealing";
import { sealedDestinations } from "@/lib/features/alerts/destination";
import { sealedUpstreamKeys } from "@/lib/features/fleet/upstreams/upstreams";
import { sealedCheckpointWebhook } from "@/lib/features/records/checkpoint-webhook";
import { sealedHeldSteps } from "@/lib/features/reviews/held-step";
import { deriveKey, type Ring, type SealedValue, type SealedValues, writeRing } from "@/lib/ledger/keyring";

const CREDENTIALS: SealedValues[] = [sealedUpstreamKeys, sealedDestinations, sealedCheckpointWebhook];
/** Every feature that calls `store.seal`. What is missing here would be lost in a rotation. */
const FEATURES = [...CREDENTIALS, sealedHeldSteps];

async function* sealedBy(features: SealedValues[], db: Db): AsyncIterable<SealedValue> {
  for (const valuesOf of features) yield* valuesOf(db);
}

const open = ({ purpose, place, sealed }: SealedValue, secret: string | undefined): string | undefined =>
  secret && unsealText(deriveKey(secret, purpose), place, sealed);

/** What the old secret does not open stays as it is: an upstream must not turn into one that needs no key. */
export async function sealUnder(db: Db, { secret: from, eras }: Ring, to: string): Promise<void> {
  for await (const value of sealedBy(FEATURES, db)) {
    const text = open(value, from);
    if (text !== undefined) await value.save(sealText(deriveKey(to, value.purpose), value.place, text));
  }
  await writeRing(db, { secret: to, eras });
}

/** The credentials that this secret, or none, does not open. */
export async function lostCredentials(db: Db, secret?: string): Promise<string[]> {
  const lost: string[] = [];
  for await (const value of sealedBy(CREDENTIALS, db))
    if (value.credential && open(value, secret) === undefined) lost.push(value.credential);
  return lost;
}
