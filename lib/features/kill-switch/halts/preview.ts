import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Store } from "@/lib/ledger/store";
import { extentNow, type Scope } from "@/lib/rules/scope";
import { affectedBy } from "./affected";
import { reachOf } from "./reach";
import { countAffected } from "./store";

/** Who a halt over this scope would stop. */
export async function previewHalt({ db, writer }: Store, scope: Scope, now: number) {
  await writer.catchUp();
  const roster = await writer.view(rosterView);
  const reach = await reachOf(db, extentNow(scope, roster));
  const { byAgent, openPermits } = await countAffected(db, await affectedBy(db, reach, now), now);
  const whole = new Set(reach.agents.filter((name) => roster.get(name)?.retired === false));
  const named = scope.kind === "run" && reach.runId !== undefined ? [scope.agent] : [];
  const countsOf = new Map(byAgent.map((row) => [row.agent, row]));
  const agents = [...new Set([...whole, ...named, ...reach.childRuns.map(({ agent }) => agent)])].map((name) => {
    const { instances = 0, ready = 0 } = countsOf.get(name) ?? {};
    return { name, whole: whole.has(name), instances, ready };
  });
  return {
    agents,
    instances: agents.reduce((sum, agent) => sum + agent.instances, 0),
    ready: agents.reduce((sum, agent) => sum + agent.ready, 0),
    childRuns: reach.childRuns.length - (reach.otherTurns ?? 0),
    otherTurns: reach.otherTurns ?? 0,
    openPermits,
  };
}
