import type { Db } from "@/lib/base/db/types";
import { readSeries, type Series, type Tally } from "@/lib/features/rollups/queries";
import { RANGES } from "@/lib/features/rollups/range";
import type { RollupQuery } from "@/lib/features/rollups/store";

/** As `readSeries`, but never finer than a minute: ten seconds hold too few moves for a share to be more than noise. */
export async function readShareSeries(db: Db, query: RollupQuery, pick: (tally: Tally) => number): Promise<Series> {
  if (query.range !== "15m") return readSeries(db, query, pick);
  const hour = await readSeries(db, { ...query, range: "1h" }, pick);
  const points = hour.points.slice(-RANGES["15m"].spanMs / RANGES["1h"].stepMs);
  const keys = hour.keys.filter((key) => points.some(({ values }) => Object.hasOwn(values, key)));
  return { ...hour, keys, points };
}
