import { createHash } from "node:crypto";

/** What `checksix run` leaves in CHECKSIX_WRAPPER. It relays the signal at `url`, and answers for the whole instance. */
export interface Wrapper {
  url: string;
  instance: string;
  keyDigest: string;
}

export const digestOf = (key: string): string => createHash("sha256").update(key).digest("hex");

/** A client with another agent's key is an instance of that agent, wherever it runs. */
export function wrapperFor(key: string): Wrapper | undefined {
  const wrapper: Wrapper | null = JSON.parse(process.env.CHECKSIX_WRAPPER || "null");
  return wrapper?.keyDigest === digestOf(key) ? wrapper : undefined;
}
