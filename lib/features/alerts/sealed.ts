import type { Destination } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { SealedValues } from "@/lib/ledger/keyring";
import type { Store } from "@/lib/ledger/store";

const PURPOSE = "alert-destinations";

/** The address is a secret too: Slack's is all that it takes to post. */
export interface Secrets {
  url: string;
  /** PagerDuty's routing key, or a webhook's signing secret. */
  key: string;
}

export const seal = (store: Store, id: string, secrets: Secrets): string =>
  store.seal(PURPOSE, id, JSON.stringify(secrets));

/** Undefined when the stored text was changed, or moved from another row. */
export function unseal(store: Store, { id, sealed }: Destination): Secrets | undefined {
  const text = store.unseal(PURPOSE, id, sealed);
  return text === undefined ? undefined : fromStored(text);
}

export const sealedDestinations: SealedValues = async function* (db) {
  for (const { id, name, sealed } of await db.destination.findMany()) {
    const save = (resealed: string) => db.destination.update({ where: { id }, data: { sealed: resealed } });
    yield { credential: `the alert destination ${JSON.stringify(name)}`, purpose: PURPOSE, place: id, sealed, save };
  }
};
