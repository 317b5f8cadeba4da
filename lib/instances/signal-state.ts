import { agentNamed, type Roster } from "@/lib/agents/roster";
import { covers, type HaltInForce } from "@/lib/halts/in-force";
import { DEFAULT_LEASE_MS } from "@/lib/rules/policy/halt-settings";

/** What an agent's instances are told. A halt with `runs` covers only those runs. */
export function signalStateOf(agent: string, halts: HaltInForce[], roster: Roster) {
  const { mode, leaseMs = DEFAULT_LEASE_MS } = agentNamed(roster, agent).policy;
  const told = halts.flatMap((halt) => {
    const { id, seq, scope, reason, drillId } = halt;
    const runs = scope.kind === "run" ? [scope.run] : undefined;
    return covers(halt, [{ agent, name: runs?.[0] }], roster)
      ? [{ id, seq, scope, reason, drill: drillId !== null, runs }]
      : [];
  });
  return { halts: told, mode, leaseMs };
}
