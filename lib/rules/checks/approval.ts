import { toolPolicy } from "../policy/tools";
import { electorateOf } from "../quorum/electorate";
import { defineCheck } from "./check";

export const approval = defineCheck({
  name: "approval",
  summary: "A tool that the policy marks waits for a person or a quorum.",
  stages: ["decide"],
  action: "hold",
  // To do without an approval, lift it on the tool, where the policy's reader sees it.
  weakest: "hold",
  backtest: { content: "unread" },
  judge({ step, policy, agent }) {
    const wanted = toolPolicy(policy, step.tool)?.approval;
    if (!wanted || wanted === "none") return [];
    const waitFor = (what: string) => `${step.tool} needs ${what}. Wait for the review, then send this step again.`;
    if (wanted === "person") return [{ path: "tool", code: "person", message: waitFor("a person's approval") }];
    if (electorateOf(wanted, agent).length > 0) return [{ path: "tool", code: "quorum", message: waitFor("a vote") }];
    const message = `${step.tool} needs a vote, and its only voter is ${agent}, which proposed it. Name other voters in the policy.`;
    return [{ path: "tool", code: "no_voters", atMost: "deny", reason: "no_consensus", message }];
  },
});
