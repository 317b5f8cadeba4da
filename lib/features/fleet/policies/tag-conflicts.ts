// Two tags' policies that cannot be combined never come to apply to one agent.
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import { Policies } from "@/lib/features/fleet/agents/current-policies";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { conflictsBetween, type TagLayer } from "@/lib/rules/layers/layers";
import { ownerOf } from "@/lib/rules/layers/owner";

function refuseConflict(agent: string | undefined, one: TagLayer, other: TagLayer, field?: string): void {
  const [keys] = conflictsBetween(one, other);
  if (!keys) return;
  const path = z.core.toDotPath(keys);
  const message = `${agent} would be under the tags ${one.tag} and ${other.tag}, whose policies differ in ${path}. Nothing was changed. Make them agree, or leave it out of one.`;
  throw conflict("policy_conflict", message, field ?? path);
}

/** Before an agent gets these tags. */
export async function refuseConflictingTags(db: Db, agent: string, tags: string[]): Promise<void> {
  if (tags.length < 2) return;
  const owners = tags.map((tag) => ownerOf({ tag }));
  const layers = (await new Policies().read(db, owners)).ofTags(tags);
  for (const [place, one] of layers.entries())
    for (const other of layers.slice(place + 1)) refuseConflict(agent, one, other, "tags");
}

/** Before a tag's policy is saved. `policies` holds it already, and those of the agents' other tags. */
export function refuseConflictingPolicy(policies: Policies, agents: RegisteredAgent[], tag: string): void {
  const tagged = agents.filter(({ tags }) => tags.includes(tag));
  const agentWith = new Map(tagged.flatMap(({ name, tags }) => tags.map((other) => [other, name])));
  agentWith.delete(tag);
  const edited = { tag, ...policies.of(ownerOf({ tag })) };
  for (const other of policies.ofTags([...agentWith.keys()])) refuseConflict(agentWith.get(other.tag), edited, other);
}
