import type { Measure } from "@/lib/features/rollups/measure";

/** Reviews as they close, keyed `<kind> <label or state>`, with the time that each one waited. */
export const measureReviews: Measure = ({ kind, facts }, count) => {
  if (!kind.startsWith("review.") || typeof facts?.waitedMs !== "number") return;
  count("reviews", `${facts.of} ${facts.label ?? facts.state}`, facts.waitedMs);
};
