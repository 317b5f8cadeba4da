import type { Db } from "@/lib/base/db/types";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { affectedBy } from "./affected";
import { reachOf } from "./reach";
import { type Scope, withTagged } from "./scope";
import { countAffected } from "./store";

export type Preview = Awaited<ReturnType<typeof previewHalt>>;

/** Who a halt over this scope would stop. */
export async function previewHalt(db: Db, scope: Scope, now: number) {
  const reach = await reachOf(db, withTagged({ scope, taggedAgents: [], releasedAgents: [] }, await loadRoster(db)));
  const { byAgent, openPermits } = await countAffected(db, await affectedBy(db, reach, now), now);
  const whole = new Set(reach.agents);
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
