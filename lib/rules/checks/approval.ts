import { defineCheck } from "../check";
import { toolPolicy } from "../policy/tools";

export const approval = defineCheck({
  name: "approval",
  summary: "A tool that the policy marks waits for a person or a quorum.",
  stages: ["decide"],
  action: "hold",
  judge({ step, policy }) {
    if (!toolPolicy(policy, step.tool)?.approval) return [];
    return [{ path: "tool", message: `${step.tool} needs approval. Wait for the review, then send this step again.` }];
  },
});
