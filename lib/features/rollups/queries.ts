import type { Db } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { RANGES, type RangeName, windowOf } from "./range";
import { type RollupQuery, readSlices, type Slice } from "./store";

export type Tally = Pick<Slice, "count" | "sum" | "max">;

export interface Point {
  at: number;
  /** By key. A key with nothing to count is absent. */
  values: Record<string, number | undefined>;
}

export interface Series {
  range: RangeName;
  /** Most counted first. */
  keys: string[];
  points: Point[];
}

/** One tally for each agent and key, over the whole range. */
export const readTotals = async (db: Db, query: RollupQuery) =>
  (await readSlices(db, query, 1, "each")).map(({ slice, ...total }) => total);

export const VALUES = {
  count: ({ count }: Tally) => count,
  mean: ({ count, sum }: Tally) => sum / count,
  max: ({ max }: Tally) => max,
};

/** A point for every step of the range, also where nothing happened. */
export async function readSeries(db: Db, query: RollupQuery, pick = VALUES.count): Promise<Series> {
  const { from, to, stepMs } = windowOf(query.range, query.now);
  const length = (to - from) / stepMs;
  const slices = await readSlices(db, query, length, "all");
  const [byKey, byStep] = [groupBy(slices, ({ key }) => key), groupBy(slices, ({ slice }) => slice)];
  return {
    range: query.range,
    keys: [...byKey].sort(([, a], [, b]) => sumOf(b) - sumOf(a)).map(([key]) => key),
    points: Array.from({ length }, (_, step) => ({
      at: from + step * stepMs,
      values: Object.fromEntries((byStep.get(step) ?? []).map((tally) => [tally.key, pick(tally)])),
    })),
  };
}

export const sumOf = (tallies: { count: number }[]): number => tallies.reduce((total, { count }) => total + count, 0);

/** As `readSeries`, but never finer than a minute: ten seconds hold too few moves for a share to be more than noise. */
export async function readShareSeries(db: Db, query: RollupQuery, pick: (tally: Tally) => number): Promise<Series> {
  if (query.range !== "15m") return readSeries(db, query, pick);
  const hour = await readSeries(db, { ...query, range: "1h" }, pick);
  const points = hour.points.slice(-RANGES["15m"].spanMs / RANGES["1h"].stepMs);
  const keys = hour.keys.filter((key) => points.some(({ values }) => Object.hasOwn(values, key)));
  return { ...hour, keys, points };
}
