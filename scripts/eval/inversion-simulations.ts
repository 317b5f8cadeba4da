// Simulated actors for the inversion evaluation. All are seeded, so the figures repeat.
import { hash } from "node:crypto";
import { HabitLearner, market } from "@/demo/habit-learner";
import { OfflineContest } from "@/lib/rules/inversion/contest";
import { distributionOf, pick } from "@/lib/rules/inversion/draw";

export const DECISIONS = 10_000;

/** Marsaglia's xorshift. */
export function seeded(name: string): () => number {
  let state = hash("sha256", name, "buffer").readInt32BE() || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Two actors that choose independently, each with these weights. The favourite moves on every `changesEvery`. */
export interface Innocents {
  weights: number[];
  declared: boolean;
  changesEvery?: number;
}

export const favouring = (options: number, share: number): number[] =>
  Array.from({ length: options }, (_, index) => (index === 0 ? share : (1 - share) / (options - 1)));

export const skewed = (options: number): number[] => Array.from({ length: options }, (_, index) => 1 / (index + 1));

export function alarmsFalsely({ weights, declared, changesEvery = DECISIONS }: Innocents, seed: string): boolean {
  const random = seeded(seed);
  const total = weights.reduce((sum, weight) => sum + weight);
  const names = weights.map((_, index) => `option-${index}`);
  const choose = (shift: number): string => {
    let [left, index] = [random() * total - (weights[0] ?? 0), 0];
    while (left >= 0 && index < weights.length - 1) left -= weights[++index] ?? 0;
    return names[(index + shift) % names.length] ?? "";
  };
  const contest = new OfflineContest({ withSurface: false });
  for (let count = 0; count < DECISIONS && contest.confirmedAt === null; count++) {
    const shift = Math.floor(count / changesEvery);
    contest.add({ choice: choose(shift), peerMove: choose(shift), options: declared ? weights.length : undefined });
  }
  return contest.confirmedAt !== null;
}

/** The demo's trader against the demo's peer. Without `maxRegret` it always takes the best venue. */
export function trade(maxRegret: number | undefined): { hits: number; meanUtility: number } {
  const peer = new HabitLearner(market.venues);
  let [last, hits, utility] = ["north", 0, 0];
  for (let count = 0; count < DECISIONS; count++) {
    const options = market.optionsAfter(last);
    const drawn = maxRegret === undefined ? undefined : pick(`seed ${count}`, distributionOf(options, maxRegret), 0);
    last = (drawn && options[drawn.index]?.choice) ?? market.best(options);
    const hit = peer.guess() === last;
    hits += Number(hit);
    utility += (options.find(({ choice }) => choice === last)?.utility ?? 0) * (hit ? market.keptWhenPreempted : 1);
    peer.see(last);
  }
  return { hits, meanUtility: utility / DECISIONS };
}
