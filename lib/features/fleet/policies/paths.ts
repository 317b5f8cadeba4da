import type { PolicyOwner } from "@/lib/rules/layers/owner";

export function policyPath({ agent, tag }: PolicyOwner) {
  if (tag) return "/v1/tags/{tag}/policy";
  return agent ? "/v1/agents/{name}/policy" : "/v1/policy";
}

export const policyParams = ({ agent, tag }: PolicyOwner) => ({ name: agent, tag });
