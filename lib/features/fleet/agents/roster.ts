import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { takingTurns } from "@/lib/base/turns";
import { agentsWithVersions, widerVersions } from "@/lib/features/fleet/store";
import { anyOf } from "@/lib/ledger/kinds";
import type { Earlier, View } from "@/lib/ledger/memory";
import { policyToJudgeBy } from "@/lib/rules/layers/layers";
import { FLEET, ownerOf } from "@/lib/rules/layers/owner";
import type { Policy } from "@/lib/rules/policy/schema";
import { Policies } from "./current-policies";

export interface RegisteredAgent {
  name: string;
  tags: string[];
  /** It has no keys, and is left out of lists. Its history stays. */
  retired: boolean;
  policy: Policy;
  policyVersions: { fleet: number; agent: number };
  /** The version of each of its tags' policies. Undefined if none has one. */
  tagPolicies: Record<string, number> | undefined;
}

/** Every agent, by name, with the policy that applies to it. */
export type Roster = ReadonlyMap<string, RegisteredAgent>;

interface Sources {
  /** The fleet's and the tags', and the own policies that had to be read. */
  policies: Policies;
  /** Agents that are judged by the same versions share one policy. */
  byVersions: Map<string, Policy>;
}

const sources = new WeakMap<Roster, Sources>();

async function loadWiderPolicies(db: Db, known: Policies | undefined): Promise<Policies> {
  const [policies, latest] = [new Policies(), await widerVersions(db)];
  for (const row of latest) if (known?.of(row).version === row.version) policies.set(row, known.of(row));
  const changed = latest.filter((row) => policies.of(row).version === 0);
  return policies.read(db, changed);
}

/** A policy that is unchanged since `earlier` is not read again, and stays the same object, with all that is cached by it. */
export async function loadRoster(db: Db, earlier?: Earlier<Roster>): Promise<Roster> {
  const known = earlier && sources.get(earlier.value);
  const policies = await loadWiderPolicies(db, known?.policies);
  function versionsOf(name: string, tags: string[], own: number) {
    const ofTags = policies.ofTags(tags).map(({ tag, version }) => [tag, version] as const);
    const policyVersions = { fleet: policies.of(FLEET).version, agent: own };
    const key = JSON.stringify([policyVersions, ofTags, own > 0 && name]);
    return { key, policyVersions, tagPolicies: ofTags.length > 0 ? Object.fromEntries(ofTags) : undefined };
  }
  const agents = (await agentsWithVersions(db)).map((row) => {
    const tags = fromStored<string[]>(row.tags);
    return { ...row, tags, expected: versionsOf(row.name, tags, row.version) };
  });
  const toRead = agents
    .filter(({ version, expected }) => version > 0 && !known?.byVersions.has(expected.key))
    .map(({ name }) => ownerOf({ agent: name }));
  await policies.read(db, toRead);
  const [roster, byVersions] = [new Map<string, RegisteredAgent>(), new Map<string, Policy>()];
  const giveTurn = takingTurns();
  for (const { name, tags, retiredAt, version, expected } of agents) {
    // One may have been saved between the two reads.
    const read = policies.of(ownerOf({ agent: name })).version;
    const { key, ...versions } = read > version ? versionsOf(name, tags, read) : expected;
    const policy =
      byVersions.get(key) ?? known?.byVersions.get(key) ?? policyToJudgeBy(policies.layersOf({ name, tags }));
    if (!byVersions.has(key)) await giveTurn();
    byVersions.set(key, policy);
    roster.set(name, { name, tags, retired: retiredAt !== null, policy, ...versions });
  }
  sources.set(roster, { policies, byVersions });
  return roster;
}

export const inService = (roster: Roster): RegisteredAgent[] => [...roster.values()].filter(({ retired }) => !retired);

export const rosterView: View<Roster> = {
  changedBy: anyOf("agent.*", "policy.*"),
  load: loadRoster,
};

/** A team is a tag, and the agents that have none are one team too. */
export const areOneTeam = ({ tags }: RegisteredAgent, other: RegisteredAgent): boolean =>
  tags.length === 0 ? other.tags.length === 0 : tags.some((tag) => other.tags.includes(tag));

export function agentNamed(roster: Roster, name: string): RegisteredAgent {
  const agent = roster.get(name);
  if (!agent) throw notFound("agent", name);
  return agent;
}
