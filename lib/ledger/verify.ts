import type { Head } from "@/lib/db/sql";
import { contentDigest } from "./content";
import { LEAF_VERSION, type Leaf, parseLeaf } from "./leaf";
import { Frontier, hashLeaf } from "./merkle";

/** An entry as the store and an export both hold it. */
export interface VerifiableEntry {
  seq: number;
  leaf: string;
  hashes: string;
  salt: string | null;
  content: string | null;
}

export class LedgerFault extends Error {
  override readonly name = "LedgerFault";

  constructor(
    readonly seq: number,
    what: string,
  ) {
    super(`Entry ${seq} ${what}.`);
  }
}

/** Takes entries in order and throws a `LedgerFault` at the first one that does not fit. */
export class Verifier {
  readonly #frontier = new Frontier();

  get size(): number {
    return this.#frontier.size;
  }

  add(entry: VerifiableEntry): Leaf {
    const seq = this.size + 1;
    if (entry.seq !== seq) throw new LedgerFault(seq, `was removed or moved: entry ${entry.seq} stands in its place`);
    const hashes = Buffer.concat(this.#frontier.append(hashLeaf(entry.leaf))).toString("base64");
    if (hashes !== entry.hashes) throw new LedgerFault(seq, "was changed: it does not match its hashes");
    const leaf = parseLeaf(entry.leaf);
    if (leaf.v !== LEAF_VERSION) throw new LedgerFault(seq, `has the format version ${leaf.v}, which is unknown here`);
    if (leaf.seq !== seq) throw new LedgerFault(seq, `was moved: its leaf was written as entry ${leaf.seq}`);
    const digest = entry.content === null ? undefined : contentDigest(entry.salt ?? "", entry.content);
    if (digest !== leaf.contentDigest) throw new LedgerFault(seq, "has content that was changed or removed");
    return leaf;
  }

  finish(head: Head): Head {
    if (this.size < head.size)
      throw new LedgerFault(this.size + 1, `was removed: the head counts ${head.size} entries`);
    if (this.size > head.size) throw new LedgerFault(head.size + 1, `was added: the head counts ${head.size} entries`);
    if (this.#frontier.root().toString("base64") !== head.root) {
      throw new LedgerFault(this.size, "or one before it was rewritten: the root differs from the head's");
    }
    return head;
  }
}
