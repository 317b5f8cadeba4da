import { hash, randomBytes } from "node:crypto";

const PREFIXES = { key: "c6k", token: "c6t", invitation: "c6i" } as const;
const HINT_LENGTH = 4;

/** With 256 random bits there is nothing to guess, so a fast hash is enough. */
export const hashSecret = (secret: string): string => hash("sha256", secret);

export function newSecret(kind: keyof typeof PREFIXES) {
  const secret = `${PREFIXES[kind]}_${randomBytes(32).toString("hex")}`;
  return { secret, hash: hashSecret(secret), hint: secret.slice(-HINT_LENGTH) };
}
