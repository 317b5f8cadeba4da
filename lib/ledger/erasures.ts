import type { Leaf } from "./leaf";

/** Tells content that was erased on the record from content that was just removed. An erasure comes after what it erases. */
export class ErasureAudit {
  /** Entries whose content is missing, oldest first, that no erasure by age has yet explained. */
  #seqs: number[] = [];
  #runIds: (number | undefined)[] = [];
  #settled = 0;
  readonly #runsErasedAt = new Map<number | undefined, number>();

  /** Returns whether the entry has lost its content. */
  add(leaf: Leaf, content: string | null): boolean {
    const missing = content === null && leaf.contentDigest !== undefined;
    if (missing) {
      this.#seqs.push(leaf.seq);
      this.#runIds.push(leaf.runId);
    }
    this.noteErasure(leaf);
    return missing;
  }

  noteErasure({ kind, seq, runId, facts }: Leaf): void {
    if (kind === "content.erased" && runId !== undefined) this.#runsErasedAt.set(runId, seq);
    // The leaf may come from a forged export, so its type promises nothing.
    if (kind !== "content.expired" || typeof facts?.upTo !== "number") return;
    // What belongs to no run never expires, so it stays at the front, unexplained.
    while (
      (this.#seqs[this.#settled] ?? seq) <= Math.min(facts.upTo, seq - 1) &&
      this.#runIds[this.#settled] !== undefined
    )
      this.#settled += 1;
    if (this.#settled < this.#seqs.length / 2) return;
    [this.#seqs, this.#runIds, this.#settled] = [this.#seqs.slice(this.#settled), this.#runIds.slice(this.#settled), 0];
  }

  /** Oldest first. */
  unexplained(): Pick<Leaf, "seq" | "runId">[] {
    return this.#seqs.flatMap((seq, index) => {
      const runId = this.#runIds[index];
      return index >= this.#settled && seq >= (this.#runsErasedAt.get(runId) ?? 0) ? [{ seq, runId }] : [];
    });
  }
}
