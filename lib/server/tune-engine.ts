import { setFlagsFromString } from "node:v8";

const FLAGS = [
  // With memory to spare, V8 lets the heap quadruple between two collections.
  "--heap-growing-percent=50",
  // Prisma's query compiler is WebAssembly. It runs once for each kind of query, and optimising it takes 80 MB for good.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
  // Little survives a minor collection, and on a busy machine waiting for its helper threads takes longer than the work.
  "--no-parallel-scavenge",
];

/** Call it before the store is opened. */
export function tuneEngine(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
