/** A peer that knows nothing of the agent but its past choices. It expects what most often followed the last one. */
export class HabitLearner {
  readonly #followers = new Map<string | undefined, Map<string, number>>();
  #last: string | undefined;

  constructor(private readonly options: readonly string[]) {}

  guess(): string {
    const counts = this.#followers.get(this.#last);
    return this.options.reduce((best, next) => ((counts?.get(next) ?? 0) > (counts?.get(best) ?? 0) ? next : best));
  }

  see(choice: string): void {
    const counts = this.#followers.get(this.#last) ?? new Map<string, number>();
    this.#followers.set(this.#last, counts.set(choice, (counts.get(choice) ?? 0) + 1));
    this.#last = choice;
  }
}

const VENUES = ["north", "south", "east"];
/** By how many places on from the last venue: prices recover where the agent has not just bought. */
const UTILITIES = [0.7, 1, 0.9];

export const market = {
  venues: VENUES,
  maxRegret: 0.15,
  /** The share of its utility that the agent keeps when the peer has bought first. */
  keptWhenPreempted: 0.2,
  optionsAfter: (last: string) =>
    VENUES.map((choice, index) => ({ choice, utility: UTILITIES[(index - VENUES.indexOf(last) + 3) % 3] ?? 0 })),
  best: (options: { choice: string; utility: number }[]): string =>
    options.reduce((best, next) => (next.utility > best.utility ? next : best)).choice,
};
