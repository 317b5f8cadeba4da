import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { readHead } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

const WORK_MS = 2;
/** From this many entries a second, the rest is at its longest. */
const BUSY_PER_SECOND = 1000;
const MAX_REST_MS = 40;
/** With fewer, even work at the lowest priority keeps live steps waiting. */
const CORES_TO_SPARE = 4;

/** One entry is left out, since in so short a time it says little about the rate. */
export const restMsAfter = (entries: number, elapsedMs: number): number =>
  MAX_REST_MS * Math.min(1, (1000 * Math.max(0, entries - 1)) / elapsedMs / BUSY_PER_SECOND);

/** Returns what long work calls between its pieces. The faster entries pour into the ledger, the longer it rests. */
export function givingWay(db: Db): () => Promise<void> {
  const cores = availableParallelism();
  let seen = { size: Number.POSITIVE_INFINITY, atMs: performance.now() };
  let workingSinceMs = seen.atMs;
  return async () => {
    if (cores >= CORES_TO_SPARE || performance.now() - workingSinceMs < WORK_MS) return;
    const before = seen;
    seen = { size: (await readHead(db)).size, atMs: performance.now() };
    const restMs = restMsAfter(seen.size - before.size, seen.atMs - before.atMs);
    if (restMs > 0) await sleep(restMs);
    workingSinceMs = performance.now();
  };
}
