import { toolPolicy } from "../policy/tools";
import { callOf } from "./call";
import { defineCheck, type Objection } from "./check";

export const rateLimit = defineCheck({
  name: "rate-limit",
  summary: "An agent gets no more permits in a minute than the policy allows, in all and for each tool.",
  stages: ["decide", "act"],
  action: "deny",
  outlastsApproval: true,
  backtest: { content: "unread" },
  judge(facts) {
    const {
      step,
      policy,
      run,
      circumstances: { recentPermits },
    } = facts;
    const call = recentPermits && callOf(facts);
    // A held act was counted when it first came.
    if (!call || (step.stage === "act" && run.history.step(step.id))) return [];
    const advice = step.stage === "act" ? "Wait before the next call" : "Wait, then decide again with a new step id";
    const over = (code: "agent" | "tool", limit: number | undefined, what: string): Objection[] => {
      if (limit === undefined || recentPermits[code] < limit) return [];
      const message = `This agent has had all ${limit} of its permits a minute for ${what}. ${advice}.`;
      return [{ code, path: "tool", message }];
    };
    return over("tool", toolPolicy(policy, call.tool)?.ratePerMinute, call.tool).concat(
      over("agent", policy.ratePerMinute, "any tool"),
    );
  },
});
