// RFC 6962 hashing.
import { hash } from "node:crypto";

export const HASH_BYTES = 32;
const nodeInput = Buffer.alloc(1 + 2 * HASH_BYTES, 1);

/** A hash as a string with a byte in each character. Making a Buffer costs more than the hashing does. */
type Bytes = string;

const leafBytes = (leaf: string): Bytes => hash("sha256", `\0${leaf}`, "binary");

function nodeBytes(left: Bytes, right: Bytes): Bytes {
  nodeInput.write(left + right, 1, "binary");
  return hash("sha256", nodeInput, "binary");
}

export const hashLeaf = (leaf: string): Buffer => Buffer.from(leafBytes(leaf), "binary");

export const hashNode = (left: Buffer, right: Buffer): Buffer =>
  Buffer.from(nodeBytes(left.toString("binary"), right.toString("binary")), "binary");

const base64 = (bytes: Bytes): string => Buffer.from(bytes, "binary").toString("base64");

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
  readonly #peaks: Bytes[];

  constructor(size = 0, peaks: Buffer[] = []) {
    this.#size = size;
    this.#peaks = peaks.map((peak) => peak.toString("binary"));
  }

  get size(): number {
    return this.#size;
  }

  /** Returns the leaf's hash followed by the hash of each subtree that it completes, in base64. */
  append(leaf: string): string {
    let node = leafBytes(leaf);
    let completed = node;
    for (let rest = this.#size; rest % 2 === 1; rest = (rest - 1) / 2) {
      const left = this.#peaks.pop();
      if (!left) throw new Error(`The frontier lacks a peak for a tree of ${this.#size}.`);
      node = nodeBytes(left, node);
      completed += node;
    }
    this.#peaks.push(node);
    this.#size += 1;
    return base64(completed);
  }

  /** In base64. */
  root(): string {
    if (this.#peaks.length === 0) return hash("sha256", "", "base64");
    return base64(this.#peaks.reduceRight((right, left) => nodeBytes(left, right)));
  }
}
