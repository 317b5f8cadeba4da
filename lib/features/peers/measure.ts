import type { Measure } from "@/lib/features/rollups/measure";

/**
 * `influence` is keyed by peer. `preemption` is keyed by peer, and its value is 1 for a match and 0 for a miss;
 * `preemption-chance` and `preemption-variance` add up what chance would give for the same trials.
 * `read-from` is keyed by peer, and its value is bytes. `observed` is keyed by the basis of the attribution, or `all`.
 */
export const measurePeers: Measure = ({ kind, stage, influence, facts }, count) => {
  if (kind === "step" && stage === "observe" && influence !== undefined) {
    const peer = facts?.peer ?? "";
    if (facts?.resumes === undefined) count("observed", "all");
    if (peer || influence > 0) count("influence", peer, influence);
  } else if (kind === "provenance.recorded") {
    const { peer, basis, bytes, stage } = facts;
    count("read-from", peer, bytes);
    if (stage === "observe") count("observed", basis);
  } else if (kind === "preemption.scored") {
    const { peer, matched, chance, discount } = facts;
    if (discount) return;
    count("preemption", peer, Number(matched));
    count("preemption-chance", peer, chance);
    count("preemption-variance", peer, chance * (1 - chance));
  }
};
