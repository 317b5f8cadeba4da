import type { QuorumPolicy } from "../policy/review-settings";
import type { PolicyDocument } from "../policy/schema";
import { toolPolicy } from "../policy/tools";

export function quorumFor(policy: PolicyDocument, tool: string): QuorumPolicy | undefined {
  const approval = toolPolicy(policy, tool)?.approval;
  return typeof approval === "object" ? approval : undefined;
}

/** The named voters less the proposer. A name may be written `agent:NAME` or `person:NAME`. */
export const electorateOf = ({ voters }: QuorumPolicy, proposer: string): string[] =>
  [...new Set(voters)].filter((voter) => voter !== proposer && voter !== `agent:${proposer}`);
