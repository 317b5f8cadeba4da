import { defineCheck, type Objection } from "../check";
import { toolPolicy } from "../policy/tools";

export const rateLimit = defineCheck({
  name: "rate-limit",
  summary: "An agent gets no more permits in a minute than the policy allows, in all and for each tool.",
  stages: ["decide"],
  action: "deny",
  outlastsApproval: true,
  judge({ step, policy, circumstances: { recentPermits } }) {
    if (!recentPermits) return [];
    const over = (code: "agent" | "tool", limit: number | undefined, what: string): Objection[] => {
      if (limit === undefined || recentPermits[code] < limit) return [];
      const message = `This agent has had all ${limit} of its permits a minute for ${what}. Wait, then decide again with a new step id.`;
      return [{ code, path: "tool", message }];
    };
    return over("tool", toolPolicy(policy, step.tool)?.ratePerMinute, step.tool).concat(
      over("agent", policy.ratePerMinute, "any tool"),
    );
  },
});
