import type { JsonObject } from "@/lib/base/json";
import type { Finding } from "@/lib/rules/checks/check";
import { exceptionCovers, narrowestException } from "@/lib/rules/judging/exceptions";
import { CHECKS } from "@/lib/rules/judging/registry";
import { MAX_EXCEPTED_TEXT_LENGTH, type PolicyException } from "@/lib/rules/policy/review-settings";
import type { Policy } from "@/lib/rules/policy/schema";

/** What these checks mark must not be copied into a link or a policy. */
const PRIVATE_CHECKS = CHECKS.filter(({ backtest }) => backtest?.content === "findsMasked").map(({ name }) => name);
const MASKED = /\*{3}/;

/** The patch to an agent's policy that would have let these findings pass, or nothing if there can be none. */
export function draftException(
  policy: Policy,
  step: JsonObject,
  tool: string | undefined,
  findings: Finding[],
): { exceptions: PolicyException[] } | undefined {
  // A list in an agent's policy replaces the fleet's, so the draft repeats those in force.
  const existing = policy.exceptions ?? [];
  const exceptions = [...existing];
  for (const finding of findings) {
    const check = CHECKS.find(({ name }) => name === finding.check);
    if (!check || check.weakest || finding.reason === "check_failed") continue;
    const narrowest = narrowestException(step, finding, tool);
    if (exceptions.some((exception) => exceptionCovers(exception, narrowest))) continue;
    const { text = "" } = narrowest;
    const quotable =
      !PRIVATE_CHECKS.includes(check.name) && text.length <= MAX_EXCEPTED_TEXT_LENGTH && !MASKED.test(text);
    exceptions.push(quotable ? narrowest : { ...narrowest, text: undefined });
  }
  return exceptions.length > existing.length ? { exceptions } : undefined;
}
