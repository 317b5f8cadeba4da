import { askedRulesOf } from "../checks/asked-rules";
import { rule } from "../checks/rule";
import type { Policy } from "../policy/schema";
import type { Action, Reason } from "../vocabulary";
import { CHECKS } from "./registry";

/** Checks with these reasons judge the state of the run, whatever the text says. */
const ABOUT_THE_RUN: (Reason | undefined)[] = ["budget_exhausted", "inversion_suspected"];

const stops = (action: Action | undefined): boolean => action === "deny" || action === "hold" || action === "halt";

const mayAskingStop = (policy: Policy, stage: "observe" | "respond"): boolean =>
  askedRulesOf(policy, { stage }).some(
    ({ action = rule.action }) => action !== "shadow" && stops(policy.checks?.rule ?? action),
  );

/** Whether the plain text of an orientation or a response could be denied, held or halted. */
export function mayStopText(policy: Policy): boolean {
  const { mode, checks, orientation, patterns, pii } = policy;
  if (mode === "watch") return false;
  if (mayAskingStop(policy, "respond")) return true;
  const writtenByAPerson: Record<string, unknown> = {
    length: orientation?.minLength ?? orientation?.maxLength,
    intent: orientation?.forbiddenIntents,
    secret: patterns?.secret,
    pii: patterns?.pii ?? Object.values(pii ?? {}).find(stops),
  };
  return CHECKS.some(
    ({ name, stages, action, reason }) =>
      name !== rule.name &&
      (stages.includes("orient") || stages.includes("respond")) &&
      !ABOUT_THE_RUN.includes(reason) &&
      stops(checks?.[name] ?? (writtenByAPerson[name] === undefined ? action : "halt")),
  );
}

/** Whether the text of an observation could be kept from the agent. By default it is only flagged. */
export function mayStopReading(policy: Policy): boolean {
  const { mode, checks, patterns, pii } = policy;
  if (mode === "watch") return false;
  const actions = [checks?.injection, checks?.pii, checks?.secret, checks?.garbage, ...Object.values(pii ?? {})];
  return (
    actions.some(stops) ||
    Object.values(patterns ?? {}).some((list) => list?.length) ||
    mayAskingStop(policy, "observe")
  );
}
