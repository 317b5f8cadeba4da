import { z } from "zod";
import { andEqual, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { type RangeName, windowOf } from "./range";

export interface RollupQuery {
  metric: string;
  range: RangeName;
  now: number;
  agent?: string;
}

const sliceRow = TABLES.Rollup.omit({ metric: true, grainMs: true, bucketAt: true }).extend({ slice: z.number() });
export type Slice = z.infer<typeof sliceRow>;

/** A tally for each key in each of some equal slices of the range: for each agent, or for all of them together. */
export function readSlices(db: Db, { metric, range, now, agent }: RollupQuery, slices: number, of: "each" | "all") {
  const { from, to, grainMs } = windowOf(range, now);
  // Without the casts, a parameter could make the division fractional.
  const slice = sql`("bucketAt" - CAST(${from} AS BIGINT)) / CAST(${(to - from) / slices} AS BIGINT)`;
  return sql`SELECT ${of === "each" ? sql`"agent"` : sql`''`} AS "agent", ${slice} AS "slice", "key",
      SUM("count") AS "count", SUM("sum") AS "sum", MAX("max") AS "max" FROM "Rollup"
    WHERE "metric" = ${metric} AND "grainMs" = ${grainMs} AND "bucketAt" >= ${from} AND "bucketAt" < ${to}
      ${andEqual({ agent })} GROUP BY 1, 2, 3`.rows(db, sliceRow);
}
