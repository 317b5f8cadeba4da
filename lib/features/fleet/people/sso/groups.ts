import type { Rights } from "@/lib/features/fleet/people/caller";
import { isWithin, type Reach } from "@/lib/features/fleet/people/reach";
import { ROLES } from "@/lib/features/fleet/people/roles";
import type { Grant } from "./settings";

const reachOfAll = (grants: Grant[]): Reach => ({
  tags: grants.every(({ tags }) => tags) ? [...new Set(grants.flatMap(({ tags }) => tags ?? []))].sort() : null,
  readsContent: true,
});

/**
 * A person has one role, so the highest counts, over the teams of the groups that give it. Two groups never add up to
 * something that neither gives. Undefined if no group gives anything.
 */
export function rightsOfGroups(grants: ReadonlyMap<string, Grant>, groups: string[]): Rights | undefined {
  const given = groups.flatMap((group) => grants.get(group) ?? []);
  const role = ROLES.findLast((each) => given.some((grant) => grant.role === each));
  if (!role) return undefined;
  const highest = given.filter((grant) => grant.role === role);
  const [reach, readable] = [reachOfAll(highest), reachOfAll(highest.filter((grant) => grant.readsContent !== false))];
  return { role, tags: reach.tags, readsContent: isWithin(reach, readable) };
}
