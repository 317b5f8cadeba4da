// A map from digests to positions in the ledger, as plain data. Once packed, it is stored and read back as one block.
import { hash } from "node:crypto";

export interface Positions {
  /** What was set since it was last packed. */
  fresh: Map<number, number>;
  /** Sorted. */
  digests: Float64Array;
  seqs: Float64Array;
  size: number;
}

const NONE = new Float64Array();

export const noPositions = (): Positions => ({ fresh: new Map(), digests: NONE, seqs: NONE, size: 0 });

/** 52 bits, which a double holds exactly. */
export const digestOfKey = (key: string): number => Number.parseInt(hash("sha256", key).slice(0, 13), 16);

/** Where the digest stands, or would. */
function placeOf(digests: Float64Array, digest: number): number {
  let [low, high] = [0, digests.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((digests[middle] as number) < digest) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function positionOf({ fresh, digests, seqs }: Positions, digest: number): number | undefined {
  const recent = fresh.get(digest);
  if (recent !== undefined || digests.length === 0) return recent;
  const place = placeOf(digests, digest);
  return digests[place] === digest ? seqs[place] : undefined;
}

export const hasPosition = (positions: Positions, digest: number): boolean =>
  positionOf(positions, digest) !== undefined;

export function setPosition(positions: Positions, digest: number, seq: number): void {
  if (!hasPosition(positions, digest)) positions.size += 1;
  positions.fresh.set(digest, seq);
}

export function packPositions(positions: Positions): void {
  const { fresh, digests: old, seqs: oldSeqs, size } = positions;
  if (fresh.size === 0) return;
  const [digests, seqs] = [new Float64Array(size), new Float64Array(size)];
  let [from, to] = [0, 0];
  function copyUpTo(end: number): void {
    digests.set(old.subarray(from, end), to);
    seqs.set(oldSeqs.subarray(from, end), to);
    [from, to] = [end, to + end - from];
  }
  for (const digest of Float64Array.from(fresh.keys()).sort()) {
    copyUpTo(placeOf(old, digest));
    if (old[from] === digest) from += 1;
    digests[to] = digest;
    seqs[to++] = fresh.get(digest) as number;
  }
  copyUpTo(old.length);
  Object.assign(positions, { fresh: new Map(), digests, seqs });
}
