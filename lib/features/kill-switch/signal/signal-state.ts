import { agentNamed, type Roster } from "@/lib/features/fleet/agents/roster";
import { type HaltInForce, partCovered } from "@/lib/features/kill-switch/halts/in-force";
import { DEFAULT_LEASE_MS } from "@/lib/rules/policy/halt-settings";

export type SignalState = ReturnType<typeof signalStateOf>;

/** What an agent's instances are told. A halt with `runs` covers only those runs. */
export function signalStateOf(agent: string, halts: HaltInForce[], roster: Roster) {
  const { mode, leaseMs = DEFAULT_LEASE_MS } = agentNamed(roster, agent).policy;
  const told = halts.flatMap((halt) => {
    const { id, seq, scope, reason, drillId } = halt;
    const part = partCovered(halt, agent);
    const runs = part === "all" ? undefined : part;
    return part ? [{ id, seq: seq || undefined, scope, reason, drill: drillId !== null, runs }] : [];
  });
  return { halts: told, mode, leaseMs };
}
