import type { Leaf } from "@/lib/ledger/leaf";

/** Adds one to the count under a metric and key, for the leaf's agent and time. `value` feeds the sum and the maximum. */
export type Count = (metric: string, key: string, value?: number) => void;

/** Says what one entry adds to the charts. It sees only the leaf, so erasing content changes no chart. */
export type Measure = (leaf: Leaf, count: Count) => void;
