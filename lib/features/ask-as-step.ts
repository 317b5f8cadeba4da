import { setTimeout as sleep } from "node:timers/promises";
import { insertNothing } from "@/lib/base/db/rows";
import type { Batch } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import { type Operation, storeFailure } from "@/lib/ledger/writer";

const MAX_LOCK_WAIT_MS = 2000;

const emptyInserts: Batch<object> = {
  create: () => ({}),
  flush: (db) => insertNothing(db, ["Entry", "Run", "Permit"]),
};

/**
 * Takes the way that a step takes: through the queue, under the ledger's lock, to a commit. A store that is locked
 * can still be read, so nothing less shows that a step could be recorded. It rejects if the store is not prompt.
 */
export async function askAsStep<Result>(
  { writer }: Store,
  lane: string,
  operation: Operation<Result>,
): Promise<Result> {
  const answered = new AbortController();
  const tooLate = sleep(MAX_LOCK_WAIT_MS, undefined, { signal: answered.signal, ref: false }).then(() =>
    Promise.reject(storeFailure(new Error(`It did not answer within ${MAX_LOCK_WAIT_MS} ms.`))),
  );
  const asked = writer.writeGrouped(lane, (tx) => {
    tx.batch(emptyInserts);
    return operation(tx);
  });
  return Promise.race([asked, tooLate]).finally(() => answered.abort());
}
