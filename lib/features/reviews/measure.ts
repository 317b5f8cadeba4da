import type { Measure } from "@/lib/features/rollups/measure";
import { isKind } from "@/lib/ledger/leaf";

/** Reviews as they close, keyed `<kind> <label or state>`, with the time that each one waited. */
export const measureReviews: Measure = (leaf, count) => {
  if (!isKind(leaf, "review.*") || !("waitedMs" in leaf.facts)) return;
  const { of, label, state, waitedMs } = leaf.facts;
  count("reviews", `${of} ${label ?? state}`, waitedMs);
};
