// How a draw follows from its options and its seed. Anyone with the revealed seed can do the same.
import { hash } from "node:crypto";

/** A decision that follows a draw with less entropy than this is not randomized. */
export const RANDOMIZED_BITS = 0.9;
const BISECTIONS = 60;
const UNIT_HEX_DIGITS = 12;

type DrawOption = { choice: string; utility: number };

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

function normalised(weights: number[]): number[] {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** The distribution of highest entropy whose expected loss is within `maxRegret`. It is a softmax of the utilities. */
export function distributionOf(options: DrawOption[], maxRegret: number): number[] {
  const best = Math.max(...options.map(({ utility }) => utility));
  const losses = options.map(({ utility }) => best - utility);
  const softmax = (sharpness: number) => normalised(losses.map((loss) => (loss ? Math.exp(-sharpness * loss) : 1)));
  const isWithin = (sharpness: number) =>
    sum(softmax(sharpness).map((share, index) => share * (losses[index] ?? 0))) <= maxRegret;
  if (isWithin(0)) return softmax(0);
  if (maxRegret === 0) return softmax(Number.POSITIVE_INFINITY);
  let [low, high] = [0, 1 / Math.max(...losses)];
  while (!isWithin(high)) [low, high] = [high, 2 * high];
  for (let round = 0; round < BISECTIONS; round++) {
    const middle = (low + high) / 2;
    if (isWithin(middle)) high = middle;
    else low = middle;
  }
  return softmax(high);
}

export const entropyBitsOf = (probabilities: number[]): number =>
  sum(probabilities.map((share) => (share > 0 ? -share * Math.log2(share) : 0)));

export const hashOfSeed = (seed: string): string => hash("sha256", seed);

/** From 0 up to, but never, 1. */
const unitOf = (seed: string, purpose: string): number =>
  Number.parseInt(hash("sha256", `${seed}:${purpose}`).slice(0, UNIT_HEX_DIGITS), 16) / 16 ** UNIT_HEX_DIGITS;

export function pick(seed: string, probabilities: number[], maxDelayMs: number): { index: number; delayMs: number } {
  let left = unitOf(seed, "choice");
  const index = probabilities.findIndex((share) => {
    left -= share;
    return left < 0;
  });
  return {
    // Rounding can leave the sum just under 1.
    index: index < 0 ? probabilities.findLastIndex((share) => share > 0) : index,
    delayMs: Math.floor(unitOf(seed, "delay") * (maxDelayMs + 1)),
  };
}
