import type { Sight } from "@/lib/base/db/types";
import { HIDDEN_HALT } from "@/lib/features/fleet/teams/sight";
import { agentsNamed } from "@/lib/rules/scope";
import type { HaltInForce } from "./halts";

/**
 * The halts that bear on a team, as the filtered store would show them. The fleet's status takes them from memory
 * instead, since it must also show those that the store has not taken yet.
 */
export function haltsSeenWith({ own, knownTags }: Sight, halts: readonly HaltInForce[]): HaltInForce[] {
  const agents = new Set(own);
  const isOwn = (agent: string) => agents.has(agent);
  return halts.flatMap((halt) => {
    const { scope, taggedAgents, releasedAgents, childRuns = [] } = halt;
    const isDirect =
      (agentsNamed(halt)?.some(isOwn) ?? true) || (scope.kind === "tag" && knownTags.includes(scope.tag));
    if (!isDirect && !childRuns.some(({ agent }) => isOwn(agent))) return [];
    const lists = { taggedAgents: taggedAgents.filter(isOwn), releasedAgents: releasedAgents.filter(isOwn) };
    return { ...halt, ...lists, ...(!isDirect && HIDDEN_HALT) };
  });
}
