// What a run has observed, as the digests that `grounding` notes of each step.
import { ERASED_NOTE, type Recollection } from "../run/history";
import { unpackDigests } from "../text/words";

export const MAX_DIGESTS_PER_STEP = 20_000;
const MAX_DIGESTS_PER_RUN = 100_000;
/** The note of a step that held more than can be kept. */
export const TOO_MANY = true;

interface Observed {
  /** The position of the step where each digest first stood. */
  firstSeen: Map<number, number>;
  /** Once false, nothing can be said not to have been observed. */
  complete: boolean;
  partlyErased?: boolean;
}

export const observed: Recollection<Observed> = {
  start: () => ({ firstSeen: new Map(), complete: true }),
  add(state, { seq, notes: { grounding } }) {
    if (grounding === undefined || !state.complete) return;
    if (grounding === ERASED_NOTE) state.partlyErased = true;
    else if (typeof grounding !== "string" || state.firstSeen.size > MAX_DIGESTS_PER_RUN) state.complete = false;
    else
      for (const digest of unpackDigests(grounding)) if (!state.firstSeen.has(digest)) state.firstSeen.set(digest, seq);
  },
};
