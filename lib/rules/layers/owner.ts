/** Whose policy it is. At most one is not empty, and neither for the fleet's. */
export interface PolicyOwner {
  agent: string;
  tag: string;
}

export const FLEET: PolicyOwner = { agent: "", tag: "" };

export const ownerOf = ({ agent = "", tag = "" }: Partial<PolicyOwner>): PolicyOwner => ({ agent, tag });

export function describePolicyOf({ agent, tag }: PolicyOwner): string {
  if (tag) return `the policy of the tag ${tag}`;
  return agent ? `the policy of ${agent}` : "the fleet's policy";
}

export const sameOwner = (one: PolicyOwner, other: PolicyOwner): boolean =>
  one.agent === other.agent && one.tag === other.tag;

/** For an answer or an entry, which leave out what is empty. */
export const namesOf = ({ agent, tag }: PolicyOwner) => ({ agent: agent || undefined, tag: tag || undefined });
