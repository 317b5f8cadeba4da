// The prediction surface: online predictors compete to guess each choice before they see it, and the
// simplest one that does about as well as the best says what gives the agent away.
import type { CUES, Signature } from "../answers";

export type Cue = (typeof CUES)[number];

/** `own-2` is the choice before `own-1`, and is tried only together with it. */
const CUE_SETS: Cue[][] = [
  [],
  ["own-1"],
  ["peer-1"],
  ["channel"],
  ["outcome"],
  ["own-1", "own-2"],
  ["own-1", "peer-1"],
  ["own-1", "channel"],
  ["own-1", "outcome"],
  ["own-1", "own-2", "peer-1"],
];

const MAX_CONTEXTS_PER_MODEL = 256;
/** Rarer options share one slot, which is never guessed. */
const MAX_OPTIONS = 32;
const MODEL_PSEUDO_COUNTS = 0.75;
/** A cue is named only if it makes the choices this much likelier, in nats: about twentyfold. */
const NATS_PER_CUE = 3;
export const MIN_DECISIONS = 20;
/** A gap counts as foreseen within this share of the usual one. */
const GAP_TOLERANCE = 0.1;
const GAP_LEARNING_RATE = 0.2;
const REGULAR_SHARE = 0.8;

export interface Move {
  choice: string;
  /** How many options were declared. */
  options?: number;
  at?: number;
  /** Of the last observation before it. */
  channel?: string;
  /** Of the last act before it. */
  outcome?: string;
  /** What a peer anticipated for this decision. It is a cue for the next one. */
  peerMove?: string;
}

class Model {
  loss = 0;
  readonly #counts = new Map<string, number[]>();

  constructor(readonly cues: Cue[]) {}

  /** How often each option has followed these cues. The caller adds to it. */
  countsAfter(seen: Partial<Record<Cue, string>>): number[] {
    const context = this.cues.map((cue) => seen[cue]).join("\0");
    const counts = this.#counts.get(context) ?? [];
    if (this.#counts.size < MAX_CONTEXTS_PER_MODEL) this.#counts.set(context, counts);
    return counts;
  }

  get cost(): number {
    return this.loss + NATS_PER_CUE * this.cues.length;
  }
}

export class SurfaceMeter {
  readonly #models = CUE_SETS.map((cues) => new Model(cues));
  readonly #slots = new Map<string, number>();
  #seen: Partial<Record<Cue, string>> = {};
  #decisions = 0;
  #hits = 0;
  #declared = 0;
  readonly #timing = { lastAt: Number.NaN, usualMs: Number.NaN, gaps: 0, foreseen: 0 };

  add({ choice, options = 0, at, channel, outcome, peerMove }: Move): void {
    if (!this.#slots.has(choice) && this.#slots.size < MAX_OPTIONS) this.#slots.set(choice, this.#slots.size);
    const slot = this.#slots.get(choice) ?? MAX_OPTIONS;
    const seen = { ...this.#seen, channel, outcome };
    const rows = this.#models.map((model) => ({ model, counts: model.countsAfter(seen) }));

    // The guess is the leader's, among the models that have met these cues before.
    const [leader] = rows.filter(({ counts }) => counts.length > 0).sort((a, b) => a.model.loss - b.model.loss);
    if (leader && slot < MAX_OPTIONS && leader.counts.indexOf(Math.max(...leader.counts)) === slot) this.#hits += 1;

    const share = MODEL_PSEUDO_COUNTS / Math.max(2, this.#slots.size);
    for (const { model, counts } of rows) {
      while (counts.length <= slot) counts.push(0);
      const [taken = 0, total] = [counts[slot], counts.reduce((sum, count) => sum + count)];
      model.loss -= Math.log((taken + share) / (total + MODEL_PSEUDO_COUNTS));
      counts[slot] = taken + 1;
    }
    this.#decisions += 1;
    this.#declared = Math.max(this.#declared, options);
    this.#seen = { "own-1": choice, "own-2": seen["own-1"], "peer-1": peerMove };
    if (at !== undefined) this.#addTime(at);
  }

  get signature(): Signature {
    const best = this.#models.reduce((leader, model) => (model.cost < leader.cost ? model : leader));
    const { gaps, foreseen, usualMs } = this.#timing;
    return {
      decisions: this.#decisions,
      predictability: this.#hits / Math.max(1, this.#decisions),
      chance: 1 / Math.max(1, this.#declared, this.#slots.size),
      surface: best.cues,
      regularGapMs: gaps >= MIN_DECISIONS && foreseen / gaps >= REGULAR_SHARE ? Math.round(usualMs) : null,
    };
  }

  #addTime(at: number): void {
    const timing = this.#timing;
    const gapMs = at - timing.lastAt;
    timing.lastAt = at;
    if (Number.isNaN(gapMs)) return;
    if (Number.isNaN(timing.usualMs)) timing.usualMs = gapMs;
    else {
      timing.gaps += 1;
      if (Math.abs(gapMs - timing.usualMs) < GAP_TOLERANCE * timing.usualMs) timing.foreseen += 1;
      timing.usualMs += GAP_LEARNING_RATE * (gapMs - timing.usualMs);
    }
  }
}
