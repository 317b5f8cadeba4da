import type { z } from "zod";
import type { Db, Run } from "@/lib/base/db/types";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { ancestorsOf, parentIdsOf } from "@/lib/features/runs/ancestors";
import type { ListedRun } from "@/lib/features/runs/answers";
import { listRuns, runFilterSchema } from "@/lib/features/runs/queries";

export const runsQuerySchema = runFilterSchema.pick({ agent: true, before: true });

async function withAncestors(db: Db, runs: Run[]): Promise<Map<number, Run>> {
  const byId = new Map<number, Run>();
  for (let level = runs; level.length > 0; ) {
    for (const run of level) byId.set(run.id, run);
    const ids = level.flatMap(parentIdsOf).filter((id) => !byId.has(id));
    level = ids.length > 0 ? await db.run.findMany({ where: { id: { in: ids } } }) : [];
  }
  return byId;
}

/** A page of runs, each with what would stop its next step. */
export async function listRunsWithState(core: Core, reader: PersonCaller, query: z.infer<typeof runsQuerySchema>) {
  const seen = await coreSeenBy(core, reader);
  const roster = await seen.writer.view(rosterView);
  if (query.agent !== undefined) agentNamed(roster, query.agent);
  const { rows, next } = await listRuns(seen.db, query);
  // A parent of another team is not shown, but its halt still counts.
  const [byId, halts] = [await withAncestors(core.db, rows), await core.writer.view(haltsView)];
  const load = async (id: number) => byId.get(id) as Run;
  const listed = rows.map(async (run): Promise<ListedRun> => {
    const lineage: [Run, ...Run[]] = [run, ...(await ancestorsOf(run, load))];
    const { id, agent, name, conversation, outcome, startedAt, lastAt } = run;
    const isEnforced = roster.get(agent)?.policy.mode !== "watch";
    const isHalted = halts.covering(lineage) || (isEnforced && lineage.some(({ haltReason }) => haltReason));
    const state = isHalted ? "halted" : isEnforced && run.heldBy !== null ? "held" : "open";
    const parent =
      lineage[1] && roster.has(lineage[1].agent) ? { agent: lineage[1].agent, run: lineage[1].name } : undefined;
    return { id, agent, run: name, state, outcome, parent, conversation: conversation ?? undefined, startedAt, lastAt };
  });
  return { runs: await Promise.all(listed), next };
}
