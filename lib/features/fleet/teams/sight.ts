import type { Sight } from "@/lib/base/db/types";
import { type Reach, reachesAgent } from "@/lib/features/fleet/people/reach";
import { ANOTHER_TEAM } from "@/lib/rules/scope";

export function sightOver(agents: Iterable<{ name: string; tags: string[] }>, { tags, readsContent }: Reach): Sight {
  const [own, others, knownTags] = [[] as string[], [] as string[], new Set(tags)];
  for (const agent of agents) {
    const isOwn = reachesAgent({ tags, readsContent }, agent);
    (isOwn ? own : others).push(agent.name);
    if (isOwn) for (const tag of agent.tags) knownTags.add(tag);
  }
  return { tags, readsContent, own, others, knownTags: [...knownTags] };
}

/** Whether every team that sees the first agent sees the second too. */
export const isSeenWith = (agent: { tags: string[] }, other: { tags: string[] } | undefined): boolean =>
  agent.tags.every((tag) => other?.tags.includes(tag));

/** What a team is told of another team's halt that reaches it across a handoff. */
export const HIDDEN_HALT = {
  scope: { kind: "agent", agent: ANOTHER_TEAM },
  actor: `person:${ANOTHER_TEAM}`,
  reason: "Only that team sees the reason.",
} as const;

/** In place of the summary of an alert that names another team. */
export const SHARED_ALERT = "This also concerns another team. Open it to see your part.";
