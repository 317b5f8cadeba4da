import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { partCovered } from "@/lib/features/kill-switch/halts/halts";
import { stoppageOf } from "@/lib/features/kill-switch/halts/stoppage";
import { haltsInForce } from "@/lib/features/kill-switch/kill-switch";
import { lineageByName } from "@/lib/features/runs/lineage";
import { writeInOrder } from "./run-order";

/** What would stop any step of a run, found without a step. It is answered after the steps sent before it. */
export function stoppageOfRun(core: Core, { name: agent }: AgentCaller, run: string | undefined) {
  return writeInOrder(core, agent, { run }, async () => ({
    write: async (tx) =>
      stoppageOf(tx, agentNamed(await tx.view(rosterView), agent), run, await lineageByName(tx, agent, run)),
  }));
}

/** The agent's runs that are under a halt of single runs which began after `at`. */
export async function runsHaltedSince(core: Core, { name: agent }: AgentCaller, at: number): Promise<string[]> {
  // The halt may have been made on another core a moment ago.
  await core.writer.catchUp();
  const parts = (await haltsInForce(core))
    .ofSomeRuns(agent)
    .filter((halt) => halt.at > at)
    .map((halt) => partCovered(halt, agent));
  return parts.flatMap((part) => (Array.isArray(part) ? part : []));
}
