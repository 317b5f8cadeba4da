import { defineCheck } from "./check";

export const rule = defineCheck({
  name: "rule",
  summary: "A call keeps the rules that the policy writes.",
  stages: ["decide"],
  action: "deny",
  outlastsApproval: true,
  // Each rule is counted by itself, so none may be left out.
  maxFindings: Number.POSITIVE_INFINITY,
  judge: ({ circumstances }) => circumstances.brokenRules ?? [],
});
