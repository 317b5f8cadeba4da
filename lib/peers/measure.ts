import type { Measure } from "@/lib/rollups/measure";

/** `influence` is keyed by peer. `preemption` is keyed by peer, and its value is 1 for a match and 0 for a miss. */
export const measurePeers: Measure = ({ stage, influence, facts }, count) => {
  if (stage === "observe" && influence !== undefined)
    count("influence", typeof facts?.peer === "string" ? facts.peer : "", influence);
};
