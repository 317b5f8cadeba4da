import type { Db } from "@/lib/base/db/types";
import { sealText, unsealText } from "@/lib/base/sealing";
import { sealedDestinations } from "@/lib/features/alerts/destination";
import { sealedSecondFactors } from "@/lib/features/fleet/people/second-factor";
import { sealedUpstreamKeys } from "@/lib/features/fleet/upstreams/upstreams";
import { sealedCheckpointWebhook } from "@/lib/features/records/checkpoint-webhook";
import { sealedHeldSteps } from "@/lib/features/reviews/held-step";
import {
  deriveKey,
  type Ring,
  replacedSecrets,
  type SealedValue,
  type SealedValues,
  writeRing,
} from "@/lib/ledger/keyring";

const CREDENTIALS: SealedValues[] = [
  sealedUpstreamKeys,
  sealedDestinations,
  sealedCheckpointWebhook,
  sealedSecondFactors,
];
/** Every feature that calls `store.seal`. What is missing here would be lost in a rotation. */
const FEATURES = [...CREDENTIALS, sealedHeldSteps];

async function* sealedBy(features: SealedValues[], db: Db): AsyncIterable<SealedValue> {
  for (const valuesOf of features) yield* valuesOf(db);
}

const open = ({ purpose, place, sealed }: SealedValue, secret: string | undefined): string | undefined =>
  secret && unsealText(deriveKey(secret, purpose), place, sealed);

/** Undefined where none of the secrets opens it. It then stays as it is: an upstream must not come to need no key. */
export function resealed(value: SealedValue, from: string[], to: string): string | undefined {
  const text = from.map((secret) => open(value, secret)).find((each) => each !== undefined);
  return text === undefined ? undefined : sealText(deriveKey(to, value.purpose), value.place, text);
}

async function reseal(features: SealedValues[], db: Db, ring: Ring, to: string): Promise<void> {
  for await (const value of sealedBy(features, db)) {
    const sealed = resealed(value, [ring.secret, ...replacedSecrets(ring)], to);
    if (sealed !== undefined) await value.save(sealed);
  }
}

export const resealCredentials = (db: Db, ring: Ring, to: string): Promise<void> => reseal(CREDENTIALS, db, ring, to);

/** Once nothing is sealed under an earlier secret. */
export function writeSettledRing(db: Db, { secret, eras: [first, ...later] }: Ring): Promise<void> {
  return writeRing(db, { secret, eras: [first, ...later.map(({ from, root }) => ({ from, root }))] });
}

/** Everything in one transaction, for a store that no core serves. */
export async function sealUnder(db: Db, ring: Ring, to: string): Promise<void> {
  await reseal(FEATURES, db, ring, to);
  await writeSettledRing(db, { ...ring, secret: to });
}

/** The credentials that this secret, or none, does not open. */
export async function lostCredentials(db: Db, secret?: string): Promise<string[]> {
  const lost: string[] = [];
  for await (const value of sealedBy(CREDENTIALS, db))
    if (value.credential && open(value, secret) === undefined) lost.push(value.credential);
  return lost;
}
