import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { readHead } from "@/lib/db/sql";
import type { Db } from "@/lib/db/types";

const WORK_MS = 2;
const REST_MS = 10;
/** With fewer, even work at the lowest priority keeps live steps waiting. */
const CORES_TO_SPARE = 4;

/** Returns what long work calls between its pieces. It rests while entries are pouring into the ledger. */
export function givingWay(db: Db): () => Promise<void> {
  const cores = availableParallelism();
  let [lookedAtMs, size] = [performance.now(), Number.POSITIVE_INFINITY];
  return async () => {
    if (cores >= CORES_TO_SPARE || performance.now() - lookedAtMs < WORK_MS) return;
    const before = size;
    ({ size } = await readHead(db));
    if (size > before) await sleep(REST_MS);
    lookedAtMs = performance.now();
  };
}
