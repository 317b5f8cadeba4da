// How far a role holds: over which agents, and whether over their content. Browsers load this file too.
import { z } from "zod";
import { fromStored } from "@/lib/base/parse";
import { tagsField } from "@/lib/rules/fields";
import { isOfAnotherTeam, type Scope } from "@/lib/rules/scope";

export interface Reach {
  /** The role holds over the agents that have one of these. Null is the whole fleet, and an empty list is nobody. */
  tags: string[] | null;
  /** Whether they may read what agents were told, and what they said and did. */
  readsContent: boolean;
}

export const UNLIMITED: Reach = { tags: null, readsContent: true };

/** In a request, as for an upstream or a destination, no tags stand for the whole fleet. */
export const reachFields = {
  tags: tagsField
    .transform((tags) => (tags.length === 0 ? null : tags))
    .nullish()
    .describe("Limits the role to agents that have one of these. An empty list is the whole fleet."),
  readsContent: z.boolean().optional().describe("False withholds what agents were told, and what they said and did."),
};

export const isLimited = ({ tags, readsContent }: Reach): boolean => tags !== null || !readsContent;

export const reachesTag = ({ tags }: Reach, tag: string): boolean => tags?.includes(tag) ?? true;

export const reachesAgent = ({ tags }: Reach, agent: { tags: string[] }): boolean =>
  tags?.some((tag) => agent.tags.includes(tag)) ?? true;

/** Of a scope that they were shown, and whose agent is therefore theirs unless its name is hidden. */
export function reachesSeenScope(reach: Reach, scope: Scope): boolean {
  if (reach.tags === null) return true;
  return scope.kind === "tag" ? reachesTag(reach, scope.tag) : scope.kind !== "fleet" && !isOfAnotherTeam(scope);
}

export const isWithin = (inner: Reach, outer: Reach): boolean =>
  (inner.tags?.every((tag) => reachesTag(outer, tag)) ?? outer.tags === null) &&
  (outer.readsContent || !inner.readsContent);

/** Someone with no tags left, such as a person who has left every group, is in no team. */
export const manages = (admin: Reach, person: Reach): boolean =>
  isWithin(person, admin) && (admin.tags === null || person.tags?.length !== 0);

export const commonReach = (one: Reach, other: Reach): Reach => ({
  tags: one.tags?.filter((tag) => reachesTag(other, tag)) ?? other.tags,
  readsContent: one.readsContent && other.readsContent,
});

/** What a request asks for. A field that it leaves out is that of `otherwise`. */
export const askedReach = ({ tags, readsContent }: Partial<Reach>, otherwise: Reach): Reach => ({
  tags: tags === undefined ? otherwise.tags : tags,
  readsContent: readsContent ?? otherwise.readsContent,
});

/** As a person, a token or an invitation is stored. */
interface ReachColumns {
  tags: string | null;
  readsContent: boolean;
}

export const reachOf = ({ tags, readsContent }: ReachColumns): Reach => ({
  tags: tags === null ? null : fromStored(tags),
  readsContent,
});

export const reachColumns = ({ tags, readsContent }: Reach): ReachColumns => ({
  tags: tags && JSON.stringify(tags),
  readsContent,
});

/** For an entry or an answer, which name only what is limited. */
export const limitsOf = ({ tags, readsContent }: Reach) => ({
  tags: tags ?? undefined,
  readsContent: readsContent ? undefined : false,
});

export const describeReach = ({ tags, readsContent }: Reach): string =>
  `${tags ? `agents tagged ${tags.join(" or ") || "nothing"}` : "the whole fleet"}${readsContent ? "" : ", without content"}`;
