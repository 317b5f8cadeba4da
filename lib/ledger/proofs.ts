// RFC 6962 inclusion and consistency proofs. Indexes here count from 0, as in the RFC: an entry's is its seq less one.
import type { Db } from "@/lib/base/db/types";
import { HASH_BYTES, hashNode } from "./merkle";

/** The leaves from `start` up to but not including `end`. */
type Range = [start: number, end: number];

/** The largest power of two that is less than `width`. */
function leftWidth(width: number): number {
  let left = 1;
  while (left * 2 < width) left *= 2;
  return left;
}

/** Walks from the root toward a leaf, and lists each sibling, deepest first. */
function descend(index: number, size: number, stop: (node: Range) => boolean) {
  const siblings: { range: Range; onLeft: boolean }[] = [];
  let node: Range = [0, size];
  while (!stop(node)) {
    const [start, end]: Range = node;
    const middle = start + leftWidth(end - start);
    const onLeft = index >= middle;
    siblings.unshift({ range: onLeft ? [start, middle] : [middle, end], onLeft });
    node = onLeft ? [middle, end] : [start, middle];
  }
  return { node, siblings };
}

const pathToLeaf = (index: number, size: number) => descend(index, size, ([start, end]) => end - start === 1).siblings;

/** Down to the largest subtree that ends where the older tree ended. */
const pathToOlderEdge = (oldSize: number, size: number) => descend(oldSize - 1, size, ([, end]) => end === oldSize);

function perfectSubtrees([start, end]: Range): Range[] {
  const width = leftWidth(end - start + 1);
  return start + width === end ? [[start, end]] : [[start, start + width], ...perfectSubtrees([start + width, end])];
}

/** A perfect subtree's hash is stored with its last leaf, so any range costs one query. */
async function hashesOf(db: Db, ranges: Range[]): Promise<Buffer[]> {
  const parts = ranges.map(perfectSubtrees);
  const rows = await db.$unfiltered.entry.findMany({
    where: { seq: { in: parts.flat().map(([, end]) => end) } },
    select: { seq: true, hashes: true },
  });
  const stored = new Map(rows.map(({ seq, hashes }) => [seq, Buffer.from(hashes, "base64")]));
  function hashOf([start, end]: Range): Buffer {
    const offset = Math.round(Math.log2(end - start)) * HASH_BYTES;
    const hash = stored.get(end)?.subarray(offset, offset + HASH_BYTES);
    if (hash?.length !== HASH_BYTES)
      throw new Error(`Entry ${end} is missing or damaged. Run \`checksix ledger verify\`.`);
    return hash;
  }
  return parts.map((subtrees) => subtrees.map(hashOf).reduceRight((right, left) => hashNode(left, right)));
}

export const inclusionProof = (db: Db, index: number, size: number): Promise<Buffer[]> =>
  hashesOf(
    db,
    pathToLeaf(index, size).map(({ range }) => range),
  );

export async function consistencyProof(db: Db, oldSize: number, size: number): Promise<Buffer[]> {
  if (oldSize === 0 || oldSize === size) return [];
  const { node, siblings } = pathToOlderEdge(oldSize, size);
  // When that subtree is the whole older tree, the verifier already has its hash.
  return hashesOf(db, [...(node[0] === 0 ? [] : [node]), ...siblings.map(({ range }) => range)]);
}

const allHashes = (hashes: Buffer[]): boolean => hashes.every(({ length }) => length === HASH_BYTES);

export function verifyInclusion(index: number, size: number, leafHash: Buffer, proof: Buffer[], root: Buffer): boolean {
  if (!Number.isSafeInteger(size) || index < 0 || index >= size || !allHashes([leafHash, ...proof])) return false;
  const path = pathToLeaf(index, size);
  if (path.length !== proof.length) return false;
  return proof
    .reduce(
      (node, sibling, level) => (path[level]?.onLeft ? hashNode(sibling, node) : hashNode(node, sibling)),
      leafHash,
    )
    .equals(root);
}

export function verifyConsistency(
  oldSize: number,
  size: number,
  proof: Buffer[],
  oldRoot: Buffer,
  root: Buffer,
): boolean {
  if (!Number.isSafeInteger(size) || oldSize > size || oldSize < 1) return false;
  if (oldSize === size) return proof.length === 0 && oldRoot.equals(root);
  const { node, siblings } = pathToOlderEdge(oldSize, size);
  const [edge, ...rest] = node[0] === 0 ? [oldRoot, ...proof] : proof;
  if (!edge || rest.length !== siblings.length || !allHashes([edge, ...rest])) return false;
  let [older, newer] = [edge, edge];
  for (const [level, sibling] of rest.entries()) {
    if (siblings[level]?.onLeft) [older, newer] = [hashNode(sibling, older), hashNode(sibling, newer)];
    else newer = hashNode(newer, sibling);
  }
  return older.equals(oldRoot) && newer.equals(root);
}

export const inBase64 = (hashes: Buffer[]): string[] => hashes.map((hash) => hash.toString("base64"));
export const fromBase64 = (hash: string): Buffer => Buffer.from(hash, "base64");
