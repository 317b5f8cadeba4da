import { ASKED_STAGES } from "../policy/rule-settings";
import { brokenAskedRules } from "./asked-rules";
import { defineCheck } from "./check";

export const rule = defineCheck({
  name: "rule",
  summary: "A step keeps the rules that the policy writes.",
  stages: ASKED_STAGES,
  action: "deny",
  outlastsApproval: true,
  // It says for itself what it cannot know.
  backtest: { content: "unread" },
  // Each rule is counted by itself, so none may be left out.
  maxFindings: Number.POSITIVE_INFINITY,
  judge: ({ step, policy, circumstances: { brokenRules = [], modelAnswers } }) =>
    policy.rules ? brokenRules.concat(brokenAskedRules(policy, step, modelAnswers)) : [],
});
