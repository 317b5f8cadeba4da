import { setFlagsFromString } from "node:v8";

/** How far the heap may grow between two collections. With memory to spare, V8 would let it quadruple. */
const HEAP_GROWTH_PERCENT = 30;

/** Keeps a long-lived process small, unless whoever started it has said otherwise. */
export function restrainHeap(): void {
  if (process.execArgv.some((flag) => flag.startsWith("--heap-growing-percent"))) return;
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
}
