// A body takes memory from its first byte until its request has been dealt with, whether or not the sender still waits.

const MIB = 1024 * 1024;
export const MAX_BYTES_IN_FLIGHT_PER_SENDER = 96 * MIB;
/** Past this, a sender may have only its share of it. */
const MAX_BYTES_IN_FLIGHT = 256 * MIB;
/** A halt or a report is small, and must get through a flood of large bodies. */
const ALWAYS_TAKEN_BYTES = 16 * 1024;

/** What one request holds. */
export interface Claim {
  /** False, and nothing is added, if its sender already has too much in flight. */
  add(bytes: number): boolean;
  release(): void;
}

export class BytesInFlight {
  readonly #bySender = new Map<string, number>();
  #total = 0;

  claimFor(sender: string): Claim {
    let claimed = 0;
    return {
      add: (bytes) => {
        if (claimed + bytes > ALWAYS_TAKEN_BYTES && !this.#hasRoom(sender, bytes)) return false;
        claimed += bytes;
        this.#count(sender, bytes);
        return true;
      },
      release: () => {
        this.#count(sender, -claimed);
        claimed = 0;
      },
    };
  }

  #hasRoom(sender: string, bytes: number): boolean {
    const held = this.#bySender.get(sender) ?? 0;
    if (held + bytes > MAX_BYTES_IN_FLIGHT_PER_SENDER) return false;
    return this.#total + bytes <= MAX_BYTES_IN_FLIGHT || held < MAX_BYTES_IN_FLIGHT / this.#bySender.size;
  }

  #count(sender: string, bytes: number): void {
    const held = (this.#bySender.get(sender) ?? 0) + bytes;
    this.#total += bytes;
    if (held > 0) this.#bySender.set(sender, held);
    else this.#bySender.delete(sender);
  }
}
