import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { READY, readyValues } from "@/lib/features/kill-switch/instances/readiness";
import { affectedInstances, affectedPermits } from "./affected";
import { reachOf } from "./reach";
import { type Scope, withTagged } from "./scope";

export type Preview = Awaited<ReturnType<typeof previewHalt>>;

/** Who a halt over this scope would stop. */
export async function previewHalt(db: Db, scope: Scope, now: number) {
  const reach = await reachOf(db, withTagged({ scope, taggedAgents: [], releasedAgents: [] }, await loadRoster(db)));
  const [instances, permits] = [await affectedInstances(db, reach, now), affectedPermits(reach)];
  const counted = await queryRows<{ agent: string; instances: number; ready: number }>(
    db,
    `SELECT i."agent", COUNT(*) AS "instances", COUNT(CASE WHEN ${READY} THEN 1 END) AS "ready"
     ${instances.sql} AND i."name" <> '' GROUP BY i."agent"`,
    ...readyValues(now),
    ...instances.values,
  );
  const [open] = await queryRows<{ count: number }>(db, `SELECT COUNT(*) AS "count" ${permits.sql}`, ...permits.values);
  const whole = new Set(reach.agents);
  const named = scope.kind === "run" && reach.runId !== undefined ? [scope.agent] : [];
  const countsOf = new Map(counted.map((row) => [row.agent, row]));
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
    openPermits: open?.count ?? 0,
  };
}
