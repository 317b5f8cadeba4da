import { expect, test } from "vitest";
import { rollUp } from "@/lib/pipeline/roll-up";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { readSeries, readTotals } from "./queries";
import { RANGE_NAMES } from "./range";
import { discardRollups } from "./roll-up";

test.each(DIALECTS)(
  "on %s, two cores count each step once, and the counts can be rebuilt from the ledger",
  async (dialect) => {
    const { admin, core, store, clock } = await testServer({ dialect });
    const second = await testServer({ store, clock });
    const ada = await admin.addAgent("ada", { tools: {} });
    await ada.observe("Two hours ago.");
    clock.offsetMs = 2 * 3_600_000;
    await Promise.all([
      ada.observe("Now."),
      ada.at(second.url).observe("And now."),
      ada.decide("purge", { run: "other" }),
    ]);
    await Promise.all([core.writer.catchUp(), second.core.writer.catchUp()]);
    await Promise.all([rollUp(core), rollUp(second.core)]);

    const proceeded = async (range) => {
      const { points } = await readSeries(core.db, { metric: "steps", range, now: core.now() });
      return points.reduce((total, { values }) => total + (values.proceed ?? 0), 0);
    };
    expect(await Promise.all(RANGE_NAMES.map(proceeded))).toEqual([2, 2, 3, 3, 3, 3]);
    const totals = () => readTotals(core.db, { metric: "runs", range: "7d", now: core.now(), agent: "ada" });
    const before = await totals();
    expect(Object.fromEntries(before.map(({ key, count }) => [key, count]))).toEqual({ started: 2, halted: 1 });

    await discardRollups(core);
    await rollUp(core);
    expect(await totals()).toEqual(expect.arrayContaining(before));
  },
);
