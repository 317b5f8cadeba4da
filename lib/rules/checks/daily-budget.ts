import { emptyAccount } from "../account";
import { defineCheck, type Objection } from "../check";
import { STAGES } from "../vocabulary";
import { askedBy, overruns } from "./budget";

export const dailyBudget = defineCheck({
  name: "daily-budget",
  summary: "An agent stays within the tokens, dollars and tool calls that the policy gives it for a day.",
  stages: STAGES,
  action: "halt",
  reason: "budget_exhausted",
  outlastsApproval: true,
  judge(facts) {
    const { step, policy, circumstances } = facts;
    if (!policy.dailyBudget || !circumstances.usedToday) return [];
    const { tokens, microUsd, toolCalls } = circumstances.usedToday;
    const account = { ...emptyAccount(), spentTokens: tokens, spentMicroUsd: microUsd, toolCalls };
    // An observation is about to be read by a model, which is paid for before the next step can be refused.
    const leastMore = { tokens: Math.sign(tokens), microUsd: Math.sign(microUsd), toolCalls: -toolCalls };
    const asked = step.stage === "observe" ? leastMore : askedBy(facts);
    return (asked ? overruns(account, asked, policy.dailyBudget) : []).map(
      ({ measure, amounts }): Objection => ({
        code: measure,
        path: { observe: "content", decide: "estimate", orient: "usage", act: "usage", respond: "usage" }[step.stage],
        message: `This step would bring the agent's day to ${amounts}. Raise dailyBudget.${measure} in the policy or wait for midnight UTC, then reopen the run.`,
      }),
    );
  },
});
