// What a run has observed, as the digests that `grounding` notes of each step.
import { defineRecollection, ERASED_NOTE } from "../run/history";
import { hasPosition, noPositions, type Positions, packPositions, setPosition } from "../run/positions";
import { unpackDigests } from "../text/words";

export const MAX_DIGESTS_PER_STEP = 20_000;
const MAX_DIGESTS_PER_RUN = 100_000;
/** The note of a step that held more than can be kept. */
export const TOO_MANY = true;

interface Observed {
  /** The position of the step where each digest first stood. */
  firstSeen: Positions;
  /** Once false, nothing can be said not to have been observed. */
  complete: boolean;
  partlyErased?: boolean;
}

export const observed = defineRecollection<Observed>("observed digests", {
  isBulky: true,
  start: () => ({ firstSeen: noPositions(), complete: true }),
  add(state, { seq, notes: { grounding } }) {
    if (grounding === undefined || !state.complete) return;
    if (grounding === ERASED_NOTE) state.partlyErased = true;
    else if (typeof grounding !== "string" || state.firstSeen.size > MAX_DIGESTS_PER_RUN) state.complete = false;
    else
      for (const digest of unpackDigests(grounding))
        if (!hasPosition(state.firstSeen, digest)) setPosition(state.firstSeen, digest, seq);
  },
  pack: ({ firstSeen }) => packPositions(firstSeen),
});
