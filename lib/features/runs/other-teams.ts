import type { RegisteredAgent, Roster } from "@/lib/features/fleet/agents/roster";
import { isSeenWith } from "@/lib/features/fleet/teams/sight";
import type { Objection } from "@/lib/rules/checks/check";
import type { CallLog } from "@/lib/rules/run/call-log";

/** A handoff can cross teams. A rule then judges by the other team's calls, but its finding shows nothing of them. */
export function withoutOtherTeams(
  broken: Objection[],
  log: CallLog | undefined,
  agent: Pick<RegisteredAgent, "tags">,
  roster: Roster,
): Objection[] {
  if (broken.length === 0 || !log) return broken;
  const isSeen = (name: string) => isSeenWith(agent, roster.get(name));
  if ([...log.agents].every(isSeen)) return broken;
  return broken.map(({ explanation, ...objection }) => ({
    ...objection,
    explanation: explanation && {
      ...explanation,
      asOf: log.changedAt,
      values: [],
      calls: explanation.calls.filter((call) => isSeen(call.agent)),
    },
  }));
}
