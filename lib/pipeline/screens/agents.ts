import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { listCredentials } from "@/lib/features/fleet/people/queries";
import { readSeries, readTotals, sumOf } from "@/lib/features/rollups/queries";
import { rangeField } from "@/lib/features/rollups/range";
import { nameField } from "@/lib/rules/fields";
import { toolNames } from "@/lib/rules/policy/tools";
import { listRuns } from "./run-list";

const RECENT_RUNS = 10;

export const agentFilterSchema = z.object({
  range: rangeField("24h"),
  name: nameField.optional(),
  tag: nameField.optional(),
  show: z.enum(["retired"]).optional(),
});

function byAgent<Row extends { agent: string }>(rows: Row[]): (agent: string) => Row[] {
  const groups = groupBy(rows, ({ agent }) => agent);
  return (agent) => groups.get(agent) ?? [];
}

export type AgentList = Awaited<ReturnType<typeof listAgents>>;

export async function listAgents(
  db: Db,
  { range, name = "", tag, show }: z.infer<typeof agentFilterSchema>,
  now: number,
) {
  const stepsOf = byAgent(await readTotals(db, { metric: "steps", range, now }));
  const stagesOf = byAgent(await readTotals(db, { metric: "stages", range: "90d", now }));
  const agents = [...(await loadRoster(db)).values()]
    .filter(({ retired }) => retired === (show === "retired"))
    .filter(
      (agent) =>
        agent.name.toLowerCase().includes(name.toLowerCase()) && (tag === undefined || agent.tags.includes(tag)),
    )
    .map(({ name, tags, retired, policy }) => ({
      name,
      tags,
      retired,
      watched: policy.mode === "watch",
      steps: sumOf(stepsOf(name)),
      flagged: sumOf(stepsOf(name).filter(({ key }) => key === "flag")),
      refused: sumOf(stepsOf(name).filter(({ key }) => key !== "flag" && key !== "proceed")),
      lastStepAt: Math.max(0, ...stagesOf(name).map(({ max }) => max)) || null,
    }));
  return { range, agents };
}

export const agentParamsSchema = z.object({ name: nameField, range: rangeField("1h") });

export type AgentDetail = NonNullable<Awaited<ReturnType<typeof readAgent>>>;

export async function readAgent(db: Db, { name, range }: z.infer<typeof agentParamsSchema>, now: number) {
  const agent = (await loadRoster(db)).get(name);
  if (!agent) return null;
  const { mode, maxCycles, budget, tools } = agent.policy;
  return {
    name,
    tags: agent.tags,
    retired: agent.retired,
    policy: { mode, maxCycles, budget, tools: tools && toolNames(agent.policy) },
    keys: await listCredentials(db, { owner: name, role: null }, now),
    steps: await readSeries(db, { metric: "steps", range, agent: name, now }),
    runs: (await listRuns(db, { agent: name })).rows.slice(0, RECENT_RUNS),
  };
}
