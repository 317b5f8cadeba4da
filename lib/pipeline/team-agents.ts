// What a team's admin may do with an agent's name and tags. Tags decide who sees an agent, and which halts, policies and
// upstreams hold for it.
import { agentNamed, type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { beyondReach, requireAgent } from "@/lib/features/fleet/people/guards";
import { reachesAgent, reachesTag } from "@/lib/features/fleet/people/reach";
import { layersAround } from "@/lib/features/fleet/policies/queries";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import type { Store } from "@/lib/ledger/store";
import { judgeTeamEdit } from "@/lib/rules/layers/layers";
import { ownerOf } from "@/lib/rules/layers/owner";
import { everyList } from "@/lib/rules/policy/tools";
import { isTaggedBy } from "@/lib/rules/scope";

type TaggedAgent = { name: string; tags: string[] };

function requireOwnTags(admin: PersonCaller, { tags }: TaggedAgent, changed: string[]): void {
  if (!changed.every((tag) => reachesTag(admin, tag))) throw beyondReach(admin, "This changes another team's tag");
  if (!reachesAgent(admin, { tags })) throw beyondReach(admin, "This leaves the agent outside the team");
}

const isVoter = (roster: Roster, name: string): boolean =>
  [...new Set([...roster.values()].map(({ policy }) => policy))]
    .flatMap((policy) => everyList(policy).flatMap((list) => Object.values(list)))
    .some(
      ({ approval }) =>
        typeof approval === "object" && approval.voters.some((voter) => [name, `agent:${name}`].includes(voter)),
    );

export async function checkNewAgent({ writer }: Store, admin: PersonCaller, agent: TaggedAgent): Promise<void> {
  requireOwnTags(admin, agent, agent.tags);
  // Its key would take that seat on every ballot, and read the steps that are voted on.
  const roster = await writer.view(rosterView);
  if (!roster.has(agent.name) && isVoter(roster, agent.name))
    throw beyondReach(admin, `A policy names ${agent.name} as a voter`);
}

export async function checkRetagging({ db, writer }: Store, admin: PersonCaller, wanted: TaggedAgent): Promise<void> {
  const roster = await writer.view(rosterView);
  requireAgent(admin, roster, wanted.name);
  const { name, tags, tagPolicies = {} } = agentNamed(roster, wanted.name);
  const [added, removed] = [
    wanted.tags.filter((tag) => !tags.includes(tag)),
    tags.filter((tag) => !wanted.tags.includes(tag)),
  ];
  requireOwnTags(admin, wanted, [...added, ...removed]);
  if ((await writer.view(haltsView)).over([{ agent: name }]).some(({ scope }) => isTaggedBy(scope, { tags: removed })))
    throw beyondReach(admin, `This takes a tag from ${name} while that tag is halted`);
  if (removed.some((tag) => Object.hasOwn(tagPolicies, tag)))
    throw beyondReach(admin, `This takes ${name} out of a tag's policy`);
  for (const tag of added) {
    const { own, wider } = await layersAround(db, ownerOf({ tag }));
    if (judgeTeamEdit(wider, undefined, own.document, [tag]).loosened.length > 0)
      throw beyondReach(admin, `The policy of the tag ${tag} is looser than the fleet's`);
  }
}
