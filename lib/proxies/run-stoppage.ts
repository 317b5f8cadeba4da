import type { AgentCaller } from "@/lib/access/caller";
import { agentNamed, rosterView } from "@/lib/agents/roster";
import { coveringHalt, haltsView } from "@/lib/halts/in-force";
import type { Store } from "@/lib/ledger/store";
import { lineageOf } from "@/lib/runs/lineage";
import { findRun } from "@/lib/runs/live-runs";
import type { PendingStep } from "@/lib/runs/participant";
import { type Stoppage, stoppageOf } from "@/lib/runs/stoppage";

/** What would stop any step of a run, found without a step. It is answered after the steps sent before it. */
export async function stoppageOfRun(store: Store, { name: agent }: AgentCaller, name: string | undefined) {
  // A step waits for the roster before it joins the queue, so this must too.
  await store.writer.view(rosterView);
  return store.writer.writeGrouped(agent, async (tx): Promise<Stoppage | undefined> => {
    const roster = await tx.view(rosterView);
    const run = name === undefined ? undefined : await findRun(tx, agent, name);
    const lineage = run ? await lineageOf(tx, run) : [];
    const ancestors = lineage.slice(1).map(({ row }) => row);
    const halt = coveringHalt(await tx.view(haltsView), [{ agent, name }, ...ancestors], roster);
    return stoppageOf({ halt, lineage, agent: agentNamed(roster, agent) } as PendingStep);
  });
}
