import { listsTool } from "../policy/tools";
import { defineCheck } from "./check";

export const allowList = defineCheck({
  name: "allow-list",
  summary: "A decision uses only the tools that the policy lists.",
  stages: ["decide"],
  action: "halt",
  outlastsApproval: true,
  backtest: { content: "unread" },
  judge({ step, policy }) {
    if (listsTool(policy, step.tool)) return [];
    return [
      {
        path: "tool",
        message: `${step.tool} is not among this agent's tools. Use a listed tool, or add it to the policy's tools.`,
      },
    ];
  },
});
