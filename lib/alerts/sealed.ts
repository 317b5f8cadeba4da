import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { fromStored } from "@/lib/common/parse";
import type { Destination } from "@/lib/db/types";
import type { Store } from "@/lib/ledger/store";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const PURPOSE = "alert-destinations";

/** The address is a secret too: Slack's is all that it takes to post. */
export interface Secrets {
  url: string;
  /** PagerDuty's routing key, or a webhook's signing secret. */
  key: string;
}

/** Bound to the destination's id, so that it cannot be moved to another row. */
export function seal(store: Store, id: string, secrets: Secrets): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, store.keyFor(PURPOSE), nonce).setAAD(Buffer.from(id));
  const text = Buffer.concat([cipher.update(JSON.stringify(secrets)), cipher.final()]);
  return Buffer.concat([nonce, text, cipher.getAuthTag()]).toString("base64");
}

/** Undefined when they were sealed under another CHECKSIX_SECRET. */
export function unseal(store: Store, { id, sealed }: Destination): Secrets | undefined {
  const bytes = Buffer.from(sealed, "base64");
  try {
    const decipher = createDecipheriv(CIPHER, store.keyFor(PURPOSE), bytes.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(id)).setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    return fromStored(text.toString());
  } catch {
    return undefined;
  }
}
