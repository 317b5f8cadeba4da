import { insertRows } from "@/lib/base/db/rows";
import { readSetting, writeSetting } from "@/lib/base/db/settings";
import type { Db, Rollup } from "@/lib/base/db/types";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { ENTRIES_PER_PAGE, leavesBetween } from "@/lib/ledger/entry-store";
import type { Store } from "@/lib/ledger/store";
import type { Count, Measure } from "./measure";

/** Finest first. Each divides the next. */
const GRAINS_MS = [10 * SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS] as const;
const MAX_ENTRIES_PER_PASS = 1000;
const POSITION_SETTING = "rolled-up-to";

/** The position up to which charts are complete. */
export async function rolledUpTo(db: Db): Promise<number> {
  return Number((await readSetting(db, POSITION_SETTING)) ?? 0);
}

const startOf = (at: number, grainMs: number): number => at - (at % grainMs);

/** Adds to the row with the same place, or starts it. */
function merge(rows: Map<string, Rollup>, part: Rollup): void {
  const id = `${part.metric}\0${part.grainMs}\0${part.bucketAt}\0${part.agent}\0${part.key}`;
  const row = rows.get(id);
  if (!row) return void rows.set(id, part);
  row.count += part.count;
  row.sum += part.sum;
  row.max = Math.max(row.max, part.max);
}

async function summarise(db: Db, from: number, to: number, measures: readonly Measure[]): Promise<Rollup[]> {
  const [finest, ...coarser] = GRAINS_MS;
  const rows = new Map<string, Rollup>();
  for (let after = from; after < to; after += ENTRIES_PER_PAGE) {
    for (const leaf of await leavesBetween(db, after, Math.min(to, after + ENTRIES_PER_PAGE))) {
      const [bucketAt, agent] = [startOf(leaf.at, finest), leaf.agent ?? ""];
      const count: Count = (metric, key, value = 0) =>
        merge(rows, { metric, grainMs: finest, bucketAt, agent, key, count: 1, sum: value, max: value });
      for (const measure of measures) measure(leaf, count);
    }
  }
  for (const row of [...rows.values()])
    for (const grainMs of coarser) merge(rows, { ...row, grainMs, bucketAt: startOf(row.bucketAt, grainMs) });
  return [...rows.values()];
}

/** Folds new entries into the rollups, off the path of live steps. Returns the position reached. */
export async function foldEntries(
  { db, writer }: Store,
  measures: readonly Measure[],
  stopped?: AbortSignal,
): Promise<number> {
  const goal = writer.size;
  for (;;) {
    const from = await rolledUpTo(db);
    if (from >= goal || stopped?.aborted) return from;
    const to = Math.min(goal, from + MAX_ENTRIES_PER_PASS);
    const rows = await summarise(db, from, to, measures);
    await writer.write(async (tx) => {
      // Another core may have folded the same entries meanwhile.
      if ((await rolledUpTo(tx.db)) !== from) return;
      const key = ["metric", "grainMs", "bucketAt", "agent", "key"] as const;
      await insertRows(tx.db, "Rollup", rows, { key, add: ["count", "sum"], max: ["max"] });
      await writeSetting(tx.db, POSITION_SETTING, String(to));
    });
  }
}

/** The next pass rebuilds them from the ledger. */
export function discardRollups({ writer }: Store): Promise<void> {
  return writer.write(async ({ db }) => {
    await db.rollup.deleteMany();
    await db.setting.deleteMany({ where: { name: POSITION_SETTING } });
  });
}
