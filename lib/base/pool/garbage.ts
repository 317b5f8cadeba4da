// Left to itself, V8 lets each thread gather hundreds of megabytes of large texts that nothing uses any more.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const MAX_GROWTH_BYTES = 64 * 1024 * 1024;

let collect: (() => void) | undefined;
let leastBytes = 0;

function bytesInUse(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/** It can take tens of milliseconds, so it is never for the main thread. */
export function collectGarbageIfGrown(): void {
  const bytes = bytesInUse();
  leastBytes = Math.min(leastBytes, bytes);
  if (bytes - leastBytes < MAX_GROWTH_BYTES) return;
  // A worker cannot be started with this flag.
  if (!collect) setFlagsFromString("--expose-gc");
  collect ??= runInNewContext("gc") as () => void;
  collect();
  leastBytes = bytesInUse();
}
