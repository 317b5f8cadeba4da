import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { type RangeName, windowOf } from "./range";

export interface Tally {
  count: number;
  sum: number;
  max: number;
}

export interface RollupQuery {
  metric: string;
  range: RangeName;
  now: number;
  agent?: string;
}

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

function tallies<Group>(db: Db, { metric, range, now, agent }: RollupQuery, by: string): Promise<(Group & Tally)[]> {
  const { from, to, grainMs } = windowOf(range, now);
  const sql = `SELECT ${by}, CAST(SUM("count") AS BIGINT) AS "count", SUM("sum") AS "sum", MAX("max") AS "max" FROM "Rollup"
    WHERE "metric" = ? AND "grainMs" = ? AND "bucketAt" >= ? AND "bucketAt" < ? ${agent === undefined ? "" : `AND "agent" = ?`}
    GROUP BY ${by}`;
  return queryRows(db, sql, metric, grainMs, from, to, ...(agent === undefined ? [] : [agent]));
}

/** One tally for each agent and key, over the whole range. */
export const readTotals = (db: Db, query: RollupQuery) =>
  tallies<{ agent: string; key: string }>(db, query, `"agent", "key"`);

export const VALUES = {
  count: ({ count }: Tally) => count,
  mean: ({ count, sum }: Tally) => sum / count,
  max: ({ max }: Tally) => max,
};

/** A point for every step of the range, also where nothing happened. */
export async function readSeries(
  db: Db,
  query: RollupQuery,
  pick: (tally: Tally) => number = VALUES.count,
): Promise<Series> {
  const { from, to, stepMs } = windowOf(query.range, query.now);
  const steps = Array.from({ length: (to - from) / stepMs }, () => new Map<string, Tally>());
  const totals = new Map<string, number>();
  for (const { bucketAt, key, count, sum, max } of await tallies<{ bucketAt: number; key: string }>(
    db,
    query,
    `"bucketAt", "key"`,
  )) {
    const step = steps[Math.floor((bucketAt - from) / stepMs)];
    const before = step?.get(key) ?? { count: 0, sum: 0, max };
    step?.set(key, { count: before.count + count, sum: before.sum + sum, max: Math.max(before.max, max) });
    totals.set(key, (totals.get(key) ?? 0) + count);
  }
  return {
    range: query.range,
    keys: [...totals].sort(([, a], [, b]) => b - a).map(([key]) => key),
    points: steps.map((step, index) => ({
      at: from + index * stepMs,
      values: Object.fromEntries([...step].map(([key, tally]) => [key, pick(tally)])),
    })),
  };
}

export const sumOf = (tallies: { count: number }[]): number => tallies.reduce((total, { count }) => total + count, 0);
