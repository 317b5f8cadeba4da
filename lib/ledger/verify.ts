import type { Head } from "@/lib/base/db/head";
import { contentDigest } from "./content";
import { ErasureAudit } from "./erasures";
import { LEAF_VERSION, type Leaf, parseLeaf } from "./leaf";
import { Frontier, HASH_BYTES } from "./merkle";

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
}

export const entryFault = (seq: number, what: string): LedgerFault => new LedgerFault(`Entry ${seq} ${what}.`);

export interface VerifyOptions {
  /** Heads that were kept elsewhere. The ledger must have grown from each. */
  checkpoints?: Head[];
  onProgress?(verified: number, total: number): void;
}

export interface Verified extends Head {
  erased: number;
}

/** Reads a leaf whose hash has been checked, and checks its position and content. */
export function checkedLeaf({ seq, leaf: text, salt, content }: Omit<VerifiableEntry, "hashes">): Leaf {
  let leaf: Leaf;
  try {
    leaf = parseLeaf(text);
  } catch {
    throw entryFault(seq, "was changed: its leaf is not JSON");
  }
  if (leaf?.v !== LEAF_VERSION) throw entryFault(seq, "has a format that this version does not know");
  if (leaf.seq !== seq) throw entryFault(seq, `was moved: it holds the leaf of entry ${leaf.seq}`);
  if (content !== null && contentDigest(salt ?? "", content) !== leaf.contentDigest)
    throw entryFault(seq, "has content that was changed");
  return leaf;
}

/** Takes entries in order and throws a `LedgerFault` at the first one that does not fit. */
export class Verifier {
  readonly #frontier: Frontier;
  readonly #erasures = new ErasureAudit();
  readonly #checkpoints: Head[];
  #erased = 0;
  /** The size up to which a checkpoint has vouched for the entries. */
  #vouchedFor = 0;

  /** `frontier` stands for the entries ahead of the first that will be added. */
  constructor(checkpoints: Head[] = [], frontier = new Frontier()) {
    this.#frontier = frontier;
    this.#checkpoints = checkpoints.toSorted((a, b) => a.size - b.size);
    this.#compareCheckpoints();
  }

  get size(): number {
    return this.#frontier.size;
  }

  get head(): Head {
    return { size: this.size, root: this.#frontier.root() };
  }

  add(entry: VerifiableEntry): Leaf {
    const seq = this.size + 1;
    if (entry.seq !== seq) throw entryFault(seq, `was removed or moved: entry ${entry.seq} stands in its place`);
    const leaf = checkedLeaf(entry);
    const completed = this.#frontier.append(entry.leaf);
    if (completed !== entry.hashes) throw hashFault(entry, completed);
    if (this.#erasures.add(leaf, entry.content)) this.#erased += 1;
    this.#compareCheckpoints();
    return leaf;
  }

  /** The next leaf, of an entry whose content is not being verified. */
  addLeaf(text: string): Leaf {
    const leaf = checkedLeaf({ seq: this.size + 1, leaf: text, salt: null, content: null });
    this.#frontier.append(text);
    this.#compareCheckpoints();
    return leaf;
  }

  /** One from further on in the ledger. The caller has checked its proof. */
  addLaterErasure(leaf: Leaf): void {
    this.#erasures.noteErasure(leaf);
  }

  finish(head: Head): Verified {
    const unexplained = this.#erasures.unexplained()[0]?.seq;
    if (this.size < head.size) throw entryFault(this.size + 1, `was removed: the head counts ${head.size} entries`);
    if (unexplained !== undefined)
      throw entryFault(unexplained, "has lost its content, and no erasure is on the record");
    if (this.size > head.size) throw entryFault(head.size + 1, `was added: the head counts ${head.size} entries`);
    if (this.#frontier.root() !== head.root)
      throw entryFault(this.size, "or one before it was rewritten: the root differs from the head's");
    const [beyond] = this.#checkpoints;
    if (beyond)
      throw entryFault(
        this.size + 1,
        `was removed: the history was truncated, since a checkpoint counts ${beyond.size} entries`,
      );
    return { ...head, erased: this.#erased };
  }

  #compareCheckpoints(): void {
    while (this.#checkpoints[0]?.size === this.size) {
      if (this.#checkpoints.shift()?.root !== this.#frontier.root()) {
        throw new LedgerFault(
          `The history was rewritten between entries ${this.#vouchedFor + 1} and ${this.size}: it does not give the checkpoint's root.`,
        );
      }
      this.#vouchedFor = this.size;
    }
  }
}

/** An entry that was changed together with its own hash shows only in the subtree above it. */
function hashFault({ seq, hashes }: VerifiableEntry, completed: string): LedgerFault {
  const stored = Buffer.from(hashes, "base64");
  const level = Math.floor(
    Buffer.from(completed, "base64").findIndex((byte, index) => byte !== stored[index]) / HASH_BYTES,
  );
  if (level <= 0) return entryFault(seq, "was changed: it does not match its hash");
  const [first, last] = [seq - 2 ** level + 1, seq - 2 ** (level - 1)];
  return entryFault(first, `${first === last ? "" : `or one up to entry ${last} `}was changed, together with its hash`);
}
