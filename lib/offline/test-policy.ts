// Runs a team's own cases through the checks that judge live steps.
import type { PolicyCase } from "@/lib/formats/policy-cases";
import { withoutAskedRules } from "@/lib/rules/checks/asked-rules";
import type { Finding } from "@/lib/rules/checks/check";
import { RULE_CHECK } from "@/lib/rules/finding-names";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Step } from "@/lib/rules/step";

export interface CaseResult {
  /** How it differs from what the case expects. Empty if it passes. */
  faults: string[];
  findings: Finding[];
  broken: string[];
}

const run = "case";

function stepsBefore({ calls, user }: PolicyCase): Step[] {
  const steps = calls.flatMap(({ tool, args, state, output }, index): Step[] => {
    const id = `calls[${index}]`;
    const act: Step = { id: `${id}.result`, run, stage: "act", decision: id, ok: state === "ok", output };
    return [{ id, run, stage: "decide", tool, args }, ...(state === "open" ? [] : [act])];
  });
  if (user === undefined) return steps;
  return [
    ...steps,
    { id: "user", run, stage: "observe", content: user, source: { kind: "EXTERNAL", channel: "user" } },
  ];
}

const listed = (names: string[]): string => [...new Set(names)].sort().join(", ") || "no rule";

/** The policy is taken as enforced, since no case could fail in `watch` mode. Rules in plain words are left out. */
export function testCase(policy: Policy, given: PolicyCase, clock: number): CaseResult {
  const { tool, args, agent, now = clock, expect, breaks } = given;
  const offline = Object.assign(new OfflineRun(agent.name, { ...withoutAskedRules(policy), mode: "enforce" }), {
    tags: agent.tags,
  });
  // These have happened, so no check is asked about them.
  for (const step of stepsBefore(given)) offline.take(step, { now, only: () => false });
  // A case is an excerpt, so an id that appears nowhere else in it was not made up.
  const background = { isPartial: true };
  const { outcome, findings } = offline.take({ id: "call", run, stage: "decide", tool, args }, { now, background });
  const broken = findings.flatMap(({ check, code }) => (check === RULE_CHECK && code) || []);
  const faults = [
    outcome !== expect && `Expected ${expect}, and got ${outcome}.`,
    breaks &&
      listed(breaks) !== listed(broken) &&
      `Expected it to break ${listed(breaks)}, and it broke ${listed(broken)}.`,
  ];
  return { faults: faults.flatMap((fault) => fault || []), findings, broken };
}
