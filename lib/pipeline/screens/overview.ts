import { z } from "zod";
import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { countQueue } from "@/lib/features/reviews/queue";
import { readSeries, readShareSeries, readTotals, sumOf, VALUES } from "@/lib/features/rollups/queries";
import { rangeField } from "@/lib/features/rollups/range";
import { rolledUpTo } from "@/lib/features/rollups/roll-up";
import { listFindings } from "@/lib/features/runs/queries";
import { nameField } from "@/lib/rules/fields";

const LATEST_FINDINGS = 8;
/** Charts trail the ledger by a moment as a matter of course. Past this many entries, the screen says so. */
const NOTABLE_LAG = 20_000;

export const overviewParamsSchema = z.object({ range: rangeField("15m"), agent: nameField.optional() });

export type Overview = Awaited<ReturnType<typeof readOverview>>;

export async function readOverview(db: Db, { range, agent }: z.infer<typeof overviewParamsSchema>, now: number) {
  const of = (metric: string) => ({ metric, range, agent, now });
  const [steps, runs] = [await readTotals(db, of("steps")), await readTotals(db, of("runs"))];
  const under = (totals: typeof steps, ...keys: string[]) => sumOf(totals.filter(({ key }) => keys.includes(key)));
  const lag = (await readHead(db)).size - (await rolledUpTo(db));
  return {
    range,
    agent,
    uncharted: lag > NOTABLE_LAG ? lag : 0,
    totals: {
      activeAgents: new Set(steps.map((total) => total.agent)).size,
      steps: sumOf(steps),
      flagged: under(steps, "flag"),
      refused: under(steps, "deny", "hold", "halt"),
      runs: under(runs, "started"),
      haltedRuns: under(runs, "halted"),
    },
    /** These two are of now, and of the whole fleet. */
    queue: await countQueue(db, now),
    openAlerts: await db.alert.count({ where: { resolvedAt: null } }),
    steps: await readSeries(db, of("steps")),
    influence: await readShareSeries(db, of("influence"), VALUES.mean),
    preemption: await readShareSeries(db, of("preemption"), VALUES.mean),
    findings: (await listFindings(db, { agent })).rows.slice(0, LATEST_FINDINGS),
  };
}
