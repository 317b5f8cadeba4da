// RFC 6962 hashing.
import { hash } from "node:crypto";

export const HASH_BYTES = 32;
const EMPTY_ROOT = hash("sha256", "", "buffer");
const nodeInput = Buffer.alloc(1 + 2 * HASH_BYTES, 1);

export const hashLeaf = (leaf: string): Buffer => hash("sha256", `\0${leaf}`, "buffer");

export function hashNode(left: Buffer, right: Buffer): Buffer {
  nodeInput.set(left, 1);
  nodeInput.set(right, 1 + HASH_BYTES);
  return hash("sha256", nodeInput, "buffer");
}

/** The last position in each of the perfect subtrees that make up a tree of this size, left to right. */
export function peakPositions(size: number): number[] {
  const positions: number[] = [];
  for (let rest = size, width = 1; rest > 0; width *= 2) {
    if ((rest / width) % 2 === 0) continue;
    positions.unshift(rest);
    rest -= width;
  }
  return positions;
}

/** The right edge of a tree: all that is needed to append to it and to compute its root. */
export class Frontier {
  #size: number;
  readonly #peaks: Buffer[];

  constructor(size = 0, peaks: Buffer[] = []) {
    this.#size = size;
    this.#peaks = peaks;
  }

  get size(): number {
    return this.#size;
  }

  /** Returns the leaf's hash, then the hash of each subtree that it completes. */
  append(leafHash: Buffer): Buffer[] {
    const completed = [leafHash];
    let node = leafHash;
    for (let rest = this.#size; rest % 2 === 1; rest = (rest - 1) / 2) {
      const left = this.#peaks.pop();
      if (!left) throw new Error(`The frontier lacks a peak for a tree of ${this.#size}.`);
      node = hashNode(left, node);
      completed.push(node);
    }
    this.#peaks.push(node);
    this.#size += 1;
    return completed;
  }

  root(): Buffer {
    return this.#peaks.length === 0 ? EMPTY_ROOT : this.#peaks.reduceRight((right, left) => hashNode(left, right));
  }
}
