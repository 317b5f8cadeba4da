import { apiPath } from "@/lib/base/call-core";

/** Where the API keeps an agent's policy, or with no name the fleet's. */
export const policyPath = (agent: string): string => (agent ? apiPath`/v1/agents/${agent}/policy` : "/v1/policy");
