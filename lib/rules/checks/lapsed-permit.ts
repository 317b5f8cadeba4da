import type { Policy } from "../policy/schema";
import { defineCheck, type Finding } from "./check";

/** It judges the absence of a step, so it has no stage. It is listed so that a policy can set its action. */
export const lapsedPermit = defineCheck({
  name: "lapsed-permit",
  summary: "Every permit reports back with an act, within the policy's permitTimeoutMs.",
  stages: [],
  action: "flag",
  judge: () => [],
});

export function lapseFindings(policy: Policy, permit: { step: string; tool: string }): Finding[] {
  const chosen = policy.checks?.[lapsedPermit.name] ?? lapsedPermit.action;
  if (chosen === "off") return [];
  // No step is waiting that could be denied or held.
  const action = chosen === "deny" || chosen === "hold" ? "flag" : chosen;
  return [
    {
      check: lapsedPermit.name,
      ...(policy.mode === "watch" && action !== "shadow" ? { action: "shadow", wouldHave: action } : { action }),
      reason: "bad_result",
      path: "tool",
      message: `The permit for ${permit.tool} in step ${permit.step} never reported back. Find out whether the call took effect before it is tried again.`,
    },
  ];
}
