// Two things stop a step regardless of its content: the kill switch, and a check's halt of its run or an ancestor.

import { type RegisteredAgent, rosterView } from "@/lib/features/fleet/agents/roster";
import { isSeenWith } from "@/lib/features/fleet/teams/sight";
import type { LiveRun } from "@/lib/features/runs/live-runs";
import type { Stoppage } from "@/lib/features/runs/participant";
import { actorName } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { ANOTHER_TEAM, agentsNamed, type Member } from "@/lib/rules/scope";
import type { Reason } from "@/lib/rules/vocabulary";
import type { HaltInForce } from "./halts";
import { haltsView } from "./in-force";
import { describeScope } from "./scope";

/** A run and its ancestors. A run that has not begun has an empty lineage, and is known by its name alone. */
export const membersOf = (agent: string, name: string | undefined, lineage: LiveRun[]): [Member, ...Member[]] => [
  lineage[0]?.row ?? { agent, name },
  ...lineage.slice(1).map(({ row }) => row),
];

function bySwitch(
  { id, drillId, actor, scope, reason }: HaltInForce,
  members: Member[],
  isOfOtherTeam: boolean,
): Stoppage {
  // A halt's reason is erased with the halted run and its children, so another turn of the conversation keeps no copy.
  const isOtherTurn =
    scope.kind === "run" && !members.some((run) => run.agent === scope.agent && run.name === scope.run);
  return {
    outcome: "halt",
    reason: "kill_switch",
    message: `${drillId === null ? actorName(actor) : "A drill"} halted ${describeScope(scope)}: ${reason}`,
    storedMessage: isOfOtherTeam
      ? "A halt of a parent run covers this run. Its receipt says why."
      : isOtherTurn
        ? `A halt of ${describeScope(scope)} covers this conversation. Its receipt says why.`
        : undefined,
    halt: { id, drill: drillId !== null },
  };
}

function byCheck(lineage: LiveRun[], isOfOtherTeam: (agent: string) => boolean): Stoppage | undefined {
  const halted = lineage.find(({ row }) => row.haltReason !== null);
  if (!halted) return undefined;
  const { agent, name, haltReason, haltSeq } = halted.row;
  const which = halted === lineage[0] ? "This run" : `The parent run ${isOfOtherTeam(agent) ? ANOTHER_TEAM : name}`;
  const message = `${which} was halted at entry ${haltSeq} (${haltReason}). It stays halted until a person reopens it.`;
  return { outcome: "halt", reason: haltReason as Reason, message };
}

export async function stoppageOf(tx: Tx, agent: RegisteredAgent, run: string | undefined, lineage: LiveRun[]) {
  const members = membersOf(agent.name, run, lineage);
  const halt = (await tx.view(haltsView)).covering(members);
  // The run's own team reads what is stored, and may not be the team of its ancestors.
  const roster = lineage.length > 1 ? await tx.view(rosterView) : undefined;
  const isOfOtherTeam = (other: string) => roster !== undefined && !isSeenWith(agent, roster.get(other));
  if (halt) {
    const named = agentsNamed(halt) ?? [agent.name];
    return bySwitch(
      halt,
      members,
      members.every((run) => !named.includes(run.agent) || isOfOtherTeam(run.agent)),
    );
  }
  // A watched run is stopped only by the ceiling on cycles, which its next decision meets again.
  return agent.policy.mode === "watch" ? undefined : byCheck(lineage, isOfOtherTeam);
}
