import type { EntryKind } from "./kinds";
import type { Cache } from "./memory";
import type { Tx } from "./transaction";

interface Definition<Value> {
  create(): Value;
  /** Adds what the store holds after the position `readTo`, which is 0 at first. */
  catchUp(tx: Tx, value: Value, readTo: number): Promise<void>;
  /** The kinds of another core's entries that it must catch up on. Steps, unless given. */
  follows?: EntryKind[];
}

/**
 * What a core keeps in memory about the steps of all cores. It queries only after a start or another core's entries.
 * The core's own steps are never read from the store: add each to what `read` gives, once it has been appended.
 */
export function defineStepIndex<Value>({ create, catchUp, follows = ["step"] }: Definition<Value>) {
  const cache: Cache<{ value: Value; readTo: number; isBehind: boolean }> = {
    create: () => ({ value: create(), readTo: 0, isBehind: true }),
    survives(known, kinds) {
      known.isBehind ||= follows.some((kind) => kinds.includes(kind));
      return true;
    },
  };
  return {
    async read(tx: Tx): Promise<Value> {
      const known = tx.cache(cache);
      if (known.isBehind) await catchUp(tx, known.value, known.readTo);
      known.isBehind = false;
      known.readTo = tx.nextSeq - 1;
      return known.value;
    },
    /** For a change of the core's own that only `catchUp` can apply. The next transaction that reads it does so. */
    outdate(tx: Tx): void {
      tx.cache(cache).isBehind = true;
    },
  };
}
