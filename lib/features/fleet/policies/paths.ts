/** The API's path for the policy of an agent, or of the fleet when the name is empty. */
export const policyPath = (agent: string) => (agent ? "/v1/agents/{name}/policy" : "/v1/policy");
