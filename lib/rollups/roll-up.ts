import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/common/time";
import type { Job } from "@/lib/core/core";
import { readSetting, writeSetting } from "@/lib/db/settings";
import { insertRows, queryRows } from "@/lib/db/sql";
import type { Db, Rollup } from "@/lib/db/types";
import { type Leaf, parseLeaf } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { MEASURES } from "./measures";

/** Finest first. Each divides the next. */
export const GRAINS_MS = [10 * SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS] as const;
const MAX_ENTRIES_PER_PASS = 1000;
const MARK = "rolled-up-to";

/** The position up to which charts are complete. */
export async function rolledUpTo(db: Db): Promise<number> {
  return Number((await readSetting(db, MARK)) ?? 0);
}

function add(rows: Map<string, Rollup>, grainMs: number, part: Rollup): void {
  const bucketAt = part.bucketAt - (part.bucketAt % grainMs);
  const id = `${part.metric}\0${bucketAt}\0${part.agent}\0${part.key}`;
  const row = rows.get(id);
  if (!row) rows.set(id, { ...part, grainMs, bucketAt });
  else Object.assign(row, { count: row.count + part.count, sum: row.sum + part.sum, max: Math.max(row.max, part.max) });
}

function summarise(leaves: Leaf[]): Rollup[] {
  const finest = new Map<string, Rollup>();
  for (const leaf of leaves) {
    const count = (metric: string, key: string, value = 0) =>
      add(finest, GRAINS_MS[0], {
        metric,
        grainMs: 0,
        bucketAt: leaf.at,
        agent: leaf.agent ?? "",
        key,
        count: 1,
        sum: value,
        max: value,
      });
    for (const measure of MEASURES) measure(leaf, count);
  }
  return GRAINS_MS.flatMap((grainMs) => {
    const rows = new Map<string, Rollup>();
    for (const part of finest.values()) add(rows, grainMs, part);
    return [...rows.values()];
  });
}

/** Folds new entries into the rollups, off the path of live steps. Returns the position reached. */
export async function rollUp({ db, writer }: Store, stopped?: AbortSignal): Promise<number> {
  const goal = writer.size;
  for (;;) {
    const from = await rolledUpTo(db);
    if (from >= goal || stopped?.aborted) return from;
    const to = Math.min(goal, from + MAX_ENTRIES_PER_PASS);
    const entries = await queryRows<{ leaf: string }>(
      db,
      `SELECT "leaf" FROM "Entry" WHERE "seq" > ? AND "seq" <= ?`,
      from,
      to,
    );
    const rows = summarise(entries.map(({ leaf }) => parseLeaf(leaf)));
    await writer.write(async (tx) => {
      // Another core may have folded the same entries meanwhile.
      if ((await rolledUpTo(tx.db)) !== from) return;
      const key = ["metric", "grainMs", "bucketAt", "agent", "key"];
      await insertRows(tx.db, "Rollup", rows, { key, update: { count: "add", sum: "add", max: "max" } });
      await writeSetting(tx.db, MARK, String(to));
    });
  }
}

/** The next pass rebuilds them from the ledger. */
export function discardRollups({ writer }: Store): Promise<void> {
  return writer.write(async ({ db }) => {
    await db.rollup.deleteMany();
    await db.setting.deleteMany({ where: { name: MARK } });
  });
}

export const keepRollups: Job = {
  name: "rollups",
  everyMs: 250,
  async run(core) {
    if (core.rolledUpTo === core.writer.size) return;
    core.rolledUpTo = await rollUp(core, core.stopping);
  },
};
