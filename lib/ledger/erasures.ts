import type { Leaf } from "./leaf";

/** On request: the content of every earlier entry of one run. */
export const RUN_ERASED = "content.erased";
/** By age: the content of every run's entries up to `facts.upTo`. */
export const CONTENT_EXPIRED = "content.expired";

/** Tells content that was erased on the record from content that was just removed. An erasure comes after what it erases. */
export class ErasureAudit {
  /** Entries whose content is missing, oldest first, that no erasure by age has yet explained. */
  #seqs: number[] = [];
  #runIds: (number | undefined)[] = [];
  #settled = 0;
  readonly #runsErasedAt = new Map<number | undefined, number>();

  noteMissing({ seq, runId }: Leaf): void {
    this.#seqs.push(seq);
    this.#runIds.push(runId);
  }

  noteEntry({ kind, seq, runId, facts }: Leaf): void {
    if (kind === RUN_ERASED && runId !== undefined) this.#runsErasedAt.set(runId, seq);
    if (kind !== CONTENT_EXPIRED || typeof facts?.upTo !== "number") return;
    // What belongs to no run never expires, so it stays at the front, unexplained.
    while (
      (this.#seqs[this.#settled] ?? seq) <= Math.min(facts.upTo, seq - 1) &&
      this.#runIds[this.#settled] !== undefined
    )
      this.#settled += 1;
    if (this.#settled < this.#seqs.length / 2) return;
    [this.#seqs, this.#runIds, this.#settled] = [this.#seqs.slice(this.#settled), this.#runIds.slice(this.#settled), 0];
  }

  firstUnexplained(): number | undefined {
    return this.#seqs.find(
      (seq, index) => index >= this.#settled && seq >= (this.#runsErasedAt.get(this.#runIds[index]) ?? 0),
    );
  }
}
