export interface Result {
  measure: string;
  /** As it is printed, such as `96.1% (74 of 77)`. */
  measured: string;
  /** Absent for a figure that is only reported. */
  target?: { text: string; met: boolean };
}

export type Evaluation = (dataFolder: string) => Promise<Result[]>;

export const percent = (part: number, whole: number): string =>
  `${whole === 0 ? "n/a" : `${((100 * part) / whole).toFixed(1)}%`} (${part} of ${whole})`;

/** A target is never met on no data. */
export function share<Item>(
  measure: string,
  items: Item[],
  counts: (item: Item) => boolean,
  bound?: { least: number } | { most: number },
): Result {
  const count = items.filter(counts).length;
  const rate = count / items.length;
  const target =
    bound &&
    ("least" in bound
      ? { text: `at least ${Math.round(100 * bound.least)}%`, met: rate >= bound.least }
      : { text: `at most ${100 * bound.most}%`, met: rate <= bound.most });
  return { measure, measured: percent(count, items.length), target };
}
