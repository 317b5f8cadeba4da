// What keeps a drill from starting.
import { HOUR_MS } from "@/lib/base/time";
import { type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { HaltInForce, Halts } from "@/lib/features/kill-switch/halts/halts";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import type { Tx } from "@/lib/ledger/transaction";
import { agentsIn, type Scope } from "@/lib/rules/scope";
import { openDrillsView } from "./drill";

export type Obstacle = "real_halt" | "other_drill";

/** For this long after a real halt of more than one run, people are taken to be busy with it. */
export const INCIDENT_MS = HOUR_MS;

const isReal = ({ drillId }: HaltInForce): boolean => drillId === null;

export const isIncidentUnderWay = ({ all }: Halts, now: number): boolean =>
  all.some((halt) => isReal(halt) && halt.scope.kind !== "run" && now < halt.at + INCIDENT_MS);

/** A halt of one run leaves the rest of its agent to be tested. */
function haltsOver(scope: Scope, halts: Halts, roster: Roster): HaltInForce[] {
  if (scope.kind === "run")
    return [...halts.over([{ agent: scope.agent, name: scope.run }]), ...halts.overChildRun(scope.agent, scope.run)];
  return agentsIn(scope, roster).flatMap((agent) => (roster.get(agent)?.retired ? [] : halts.over([{ agent }])));
}

/** Agents that are stopped already would pass without being tested. */
export async function obstacleTo(tx: Tx, { id, scope }: { id?: string; scope: Scope }): Promise<Obstacle | undefined> {
  const [halts, roster] = [await tx.view(haltsView), await tx.view(rosterView)];
  const over = haltsOver(scope, halts, roster);
  if (isIncidentUnderWay(halts, tx.now) || over.some(isReal)) return "real_halt";
  const agents = new Set(agentsIn(scope, roster));
  const others = (await tx.view(openDrillsView)).filter((other) => other.id !== id && other.state !== "scheduled");
  const isShared = others.some((other) => agentsIn(other.scope, roster).some((agent) => agents.has(agent)));
  return isShared || over.length > 0 ? "other_drill" : undefined;
}
