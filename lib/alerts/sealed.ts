import { fromStored } from "@/lib/common/parse";
import { sealText, unsealText } from "@/lib/common/sealing";
import type { Destination } from "@/lib/db/types";
import type { Store } from "@/lib/ledger/store";

const PURPOSE = "alert-destinations";

/** The address is a secret too: Slack's is all that it takes to post. */
export interface Secrets {
  url: string;
  /** PagerDuty's routing key, or a webhook's signing secret. */
  key: string;
}

export const seal = (store: Store, id: string, secrets: Secrets): string =>
  sealText(store.keyFor(PURPOSE), id, JSON.stringify(secrets));

/** Undefined when the stored text was changed, or moved from another row. */
export function unseal(store: Store, { id, sealed }: Destination): Secrets | undefined {
  const text = unsealText(store.keyFor(PURPOSE), id, sealed);
  return text === undefined ? undefined : fromStored(text);
}
