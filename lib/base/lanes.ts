import pLimit, { type LimitFunction } from "p-limit";

/** A limit on how much runs at once under each name. A name is kept only while it has work. */
export class Lanes {
  readonly #byName = new Map<string, LimitFunction>();

  constructor(private readonly width: number) {}

  waitingIn(name: string): number {
    return this.#byName.get(name)?.pendingCount ?? 0;
  }

  async run<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const lane = this.#byName.get(name) ?? pLimit(this.width);
    this.#byName.set(name, lane);
    try {
      return await lane(work);
    } finally {
      if (lane.activeCount + lane.pendingCount === 0) this.#byName.delete(name);
    }
  }
}
