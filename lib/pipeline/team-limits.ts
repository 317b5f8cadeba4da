// What a team's admin may do with names and tags. Tags decide who sees an agent, and which halts, policies and
// upstreams hold for it.

import type { Core } from "@/lib/features/core";
import { agentNamed, type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView } from "@/lib/features/fleet/people/credentials-view";
import { beyondReach, requireAgent } from "@/lib/features/fleet/people/guards";
import { findOpenInvitation } from "@/lib/features/fleet/people/invitations";
import { type Reach, reachesAgent, reachesTag } from "@/lib/features/fleet/people/reach";
import { glanceAt } from "@/lib/features/fleet/policies/queries";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { resultOfRead } from "@/lib/features/reader/reader";
import type { Store } from "@/lib/ledger/store";
import { ownerOf } from "@/lib/rules/layers/owner";
import { everyList } from "@/lib/rules/policy/tools";
import { isTaggedBy } from "@/lib/rules/scope";
import policyReads from "./policy-reads.worker";

type TaggedAgent = { name: string; tags: string[] };

function requireOwnTags(admin: PersonCaller, { tags }: TaggedAgent, changed: string[]): void {
  if (!changed.every((tag) => reachesTag(admin, tag))) throw beyondReach(admin, "This changes another team's tag");
  if (!reachesAgent(admin, { tags })) throw beyondReach(admin, "This leaves the agent outside the team");
}

/** Whoever held that name would take its seat on every ballot, and read the steps that are voted on. */
function refuseVoter(roster: Roster, admin: Reach & { name: string }, kind: "agent" | "person", name: string): void {
  const isVoter = [...new Set([...roster.values()].flatMap(({ policy }) => everyList(policy)))]
    .flatMap((list) => Object.values(list))
    .flatMap(({ approval }) => (typeof approval === "object" ? approval.voters : []))
    .some((voter) => voter === name || voter === `${kind}:${name}`);
  if (isVoter) throw beyondReach(admin, `A policy names ${name} as a voter, so only the fleet's admins give that name`);
}

async function refuseLooserTags(core: Core, admin: PersonCaller, tags: string[]): Promise<void> {
  for (const tag of tags.filter((each) => reachesTag(admin, each))) {
    const [{ isSmall }, read] = [await glanceAt(core.db, ownerOf({ tag })), policyReads.of("isLooserThanFleet", tag)];
    if (await (isSmall ? read.inPlace(core) : resultOfRead(core, admin.actor, read)))
      throw beyondReach(
        admin,
        `The policy of the tag ${tag} is looser than the fleet's, so a team cannot combine it with another tag`,
      );
  }
}

/** A looser tag alone is just what the fleet's admins allowed. Beside another, it would loosen that tag's work too. */
export async function checkNewAgent(core: Core, admin: PersonCaller, agent: TaggedAgent): Promise<void> {
  requireOwnTags(admin, agent, agent.tags);
  const roster = await core.writer.view(rosterView);
  if (!roster.has(agent.name)) refuseVoter(roster, admin, "agent", agent.name);
  if (new Set(agent.tags).size > 1) await refuseLooserTags(core, admin, agent.tags);
}

export async function checkTokenHolder({ writer }: Store, maker: PersonCaller, name: string): Promise<void> {
  if (maker.tags && name !== maker.name) refuseVoter(await writer.view(rosterView), maker, "person", name);
}

/** Whoever opens an invitation chooses their own name, and that may be the team's admin who made it. */
export async function checkJoiner({ db, writer, now }: Store, invitation: string, name: string): Promise<void> {
  const inviter = (await findOpenInvitation(db, invitation, now()))?.invitedBy;
  if (!inviter) return;
  const rights = (await writer.view(credentialsView)).people.get(inviter);
  if (rights?.tags) refuseVoter(await writer.view(rosterView), { ...rights, name: inviter }, "person", name);
}

export async function checkRetagging(core: Core, admin: PersonCaller, wanted: TaggedAgent): Promise<void> {
  const { writer } = core;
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
  if (added.length > 0) await refuseLooserTags(core, admin, wanted.tags);
}
