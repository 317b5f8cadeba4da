import { type Account, emptyAccount } from "../run/account";
import { STAGES } from "../vocabulary";
import { askedBy, isRequestToModel, leastMore, overruns, thenReopen, wasAskedFor } from "./budget";
import { defineCheck, type Objection } from "./check";
import type { Used } from "./circumstances";

export const accountOfDay = ({ tokens, microUsd, toolCalls }: Used): Account => ({
  ...emptyAccount(),
  spentTokens: tokens,
  spentMicroUsd: microUsd,
  toolCalls,
});

export const dailyBudget = defineCheck({
  name: "daily-budget",
  summary: "An agent stays within the tokens, dollars and tool calls that the policy gives it for a day.",
  stages: STAGES,
  action: "halt",
  reason: "budget_exhausted",
  outlastsApproval: true,
  backtest: { content: "unread" },
  scan: isRequestToModel,
  judge(facts, isRequest) {
    const { step, policy, circumstances } = facts;
    if (!policy.dailyBudget || !circumstances.usedToday || wasAskedFor(facts, isRequest, "daily-budget")) return [];
    const account = accountOfDay(circumstances.usedToday);
    // An observation is about to be read by a model.
    const asked = step.stage === "observe" ? leastMore(account) : askedBy(facts, isRequest, account);
    return (asked ? overruns(account, asked, policy.dailyBudget) : []).map(
      ({ measure, amounts }): Objection => ({
        code: measure,
        path: { observe: "content", decide: "estimate", orient: "usage", act: "usage", respond: "usage" }[step.stage],
        message: `This step would bring the agent's day to ${amounts}. Raise dailyBudget.${measure} in the policy or wait for midnight UTC${thenReopen(facts, "daily-budget")}.`,
      }),
    );
  },
});
