import { randomUUID } from "node:crypto";

/** An unguessable id whose prefix says what it names, such as `halt_5f0c…`. */
export function newId(prefix: string): string {
  // UUIDs draw on pooled entropy, which is far cheaper than a call for each id. These 80 bits of one are all random.
  const uuid = randomUUID();
  return `${prefix}_${uuid.slice(0, 8)}${uuid.slice(-12)}`;
}
