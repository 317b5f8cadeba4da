import type { InvariantCode } from "@/lib/rules/invariants/catalogue";
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Standing } from "./answers";

/** Why an agent's policy gives an invariant nothing to apply to. */
function inapplicable(code: InvariantCode, { identity, tools = {} }: Policy): string | undefined {
  const listed = Object.values(tools);
  if (code === "I-1" && !identity?.name && !identity?.operator) return "Its policy gives no identity.";
  if (code === "C-2" && !listed.some(({ collective }) => collective)) return "Its policy marks no tool as collective.";
  const voted = listed.some(({ approval }) => typeof approval === "object");
  return (code === "C-1" || code === "C-4") && !voted ? "No tool in its policy has voters." : undefined;
}

/** What happened comes first: a violation shows whatever the policy says now, and only a test that passed is `holding`. */
export function standingOf(
  code: InvariantCode,
  policy: Policy,
  tests: { held: number; violated: number },
): { standing: Standing; note?: string } {
  const off = policy.checks?.[code] === "off" && !INVARIANT_CHECKS.find(({ name }) => name === code)?.weakest;
  const note = off ? "Its policy turns this check off." : undefined;
  if (tests.violated > 0) return { standing: "violated", note };
  // What held before the check was turned off says nothing about now.
  if (off) return { standing: "never exercised", note };
  if (tests.held > 0) return { standing: "holding" };
  const reason = inapplicable(code, policy);
  return reason ? { standing: "not applicable", note: reason } : { standing: "never exercised" };
}
