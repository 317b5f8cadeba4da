import { hash } from "node:crypto";

/** About 128 bits. Cut short, a hash of key and text cannot be extended, and it costs a quarter of an HMAC. */
const DIGEST_LENGTH = 22;

/** `store.digest`, for a task that is given `store.digestKey()`. */
export const digestWith = (key: string, purpose: string, text: string): string =>
  hash("sha256", `${key} ${purpose} ${text}`, "base64url").slice(0, DIGEST_LENGTH);
