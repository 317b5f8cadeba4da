// A contest is one agent against one peer at one point. Live steps and decision logs both score it here.
import type { Signature, TRACKS } from "../answers";
import { addTrial, type BettingTest, indicatorsOf, newBettingTest } from "./betting-test";
import { INDICATORS_TO_CONFIRM } from "./guard";
import { addChoice, chanceOf, noHabit } from "./habit";
import { type Move, SurfaceMeter } from "./surface";

export const DEFAULT_POINT = "tool";

export type Track = (typeof TRACKS)[number];
export type Tracks = Record<Track, BettingTest>;

export const noTracks = (): Tracks => ({
  chosen: newBettingTest(),
  drawn: newBettingTest(),
  inferred: newBettingTest(),
});

/** The indicators on each track. */
export type Standing = { peer: string; point: string } & Record<Track, number>;

export const standingOf = (peer: string, point: string, tracks: Tracks): Standing => ({
  peer,
  point,
  chosen: indicatorsOf(tracks.chosen),
  drawn: indicatorsOf(tracks.drawn),
  inferred: indicatorsOf(tracks.inferred),
});

/** The point at which a tool's resource is chosen. */
export const resourcePoint = (tool: string, argument: string): string => `${tool}(${argument})`;

export interface ContestSummary extends Signature {
  indicators: number;
  /** The count of decisions at which preemption was confirmed. */
  confirmedAt: number | null;
  trials: number;
  matches: number;
  expected: number;
}

/** A contest with no store, for decision logs and the evaluation. */
export class OfflineContest {
  readonly #habit = noHabit();
  readonly #test = newBettingTest();
  readonly #surface: SurfaceMeter | undefined;
  #decisions = 0;
  confirmedAt: number | null = null;

  constructor({ withSurface = true } = {}) {
    this.#surface = withSurface ? new SurfaceMeter() : undefined;
  }

  add(move: Move): void {
    const { choice, options, peerMove } = move;
    this.#decisions += 1;
    if (peerMove !== undefined) addTrial(this.#test, peerMove === choice, chanceOf(this.#habit, peerMove, options));
    if (indicatorsOf(this.#test) >= INDICATORS_TO_CONFIRM) this.confirmedAt ??= this.#decisions;
    addChoice(this.#habit, choice, options);
    this.#surface?.add(move);
  }

  get summary(): ContestSummary {
    const { trials, matches, expected } = this.#test;
    return {
      ...(this.#surface ?? new SurfaceMeter()).signature,
      decisions: this.#decisions,
      indicators: indicatorsOf(this.#test),
      confirmedAt: this.confirmedAt,
      trials,
      matches,
      expected,
    };
  }
}
