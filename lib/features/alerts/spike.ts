import type { Db } from "@/lib/base/db/types";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { raiseAlert, resolveAlert } from "./raise";
import { hasHaltedRunsSince, isAlertOpen } from "./store";

const KEY = "halted-runs-spike";
const WINDOW_MINUTES = 5;
export const SPIKE_WINDOW_MS = WINDOW_MINUTES * MINUTE_MS;
const BASELINE_MS = HOUR_MS;
export const MIN_SPIKE_RUNS = 10;
const SPIKE_FACTOR = 3;

/** Runs that a check halted, by agent, most first. */
async function haltedRuns(db: Db, after: number, upTo: number) {
  const groups = await db.rollup.groupBy({
    by: ["agent"],
    where: { metric: "runs", key: "halted", grainMs: MINUTE_MS, bucketAt: { gt: after, lte: upTo } },
    _sum: { count: true },
  });
  const agents = groups.map(({ agent, _sum }) => ({ agent, runs: _sum.count ?? 0 })).sort((a, b) => b.runs - a.runs);
  return { agents, total: agents.reduce((sum, { runs }) => sum + runs, 0) };
}

async function measure(db: Db, now: number) {
  const open = await db.alert.findFirst({ where: { key: KEY, resolvedAt: null } });
  const recent = await haltedRuns(db, now - SPIKE_WINDOW_MS, now);
  if (recent.total < MIN_SPIKE_RUNS) return { open, recent, usual: 0, spiking: false };
  // Held at the hour before the spike began, or one that lasted would become the usual and resolve itself.
  const baselineEnd = (open?.raisedAt ?? now) - SPIKE_WINDOW_MS;
  const usual = ((await haltedRuns(db, baselineEnd - BASELINE_MS, baselineEnd)).total * SPIKE_WINDOW_MS) / BASELINE_MS;
  return { open, recent, usual, spiking: recent.total >= SPIKE_FACTOR * usual };
}

export const watchHaltedRuns: Job = {
  name: "alerts-spike",
  whenFailing: "A spike of halted runs raises no alert",
  screen: "/runs",
  everyMs: SECOND_MS,
  async run(core) {
    if (!(await hasHaltedRunsSince(core.db, core.now() - SPIKE_WINDOW_MS)) && !(await isAlertOpen(core.db, KEY)))
      return;
    const glance = await measure(core.db, core.now());
    if (glance.spiking === (glance.open !== null)) return;
    await core.writer.write(async (tx) => {
      const { open, recent, usual, spiking } = await measure(tx.db, tx.now);
      if (!spiking) return resolveAlert(tx, KEY);
      if (open) return;
      const [worst] = recent.agents;
      await raiseAlert(tx, {
        key: KEY,
        kind: "halted_runs_spike",
        severity: "error",
        summary: `Checks halted ${recent.total} runs in ${WINDOW_MINUTES} minutes, against a usual ${usual.toFixed(1)}. ${worst?.agent} had the most: ${worst?.runs}.`,
        path: "/runs?outcome=halt",
        agents: recent.agents.map(({ agent }) => agent),
      });
    });
  },
};
