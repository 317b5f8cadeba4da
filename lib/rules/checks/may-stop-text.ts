import type { Policy } from "../policy/schema";
import type { Action } from "../vocabulary";
import { CHECKS } from "./registry";

const stops = (action: Action | undefined): boolean => action === "deny" || action === "hold" || action === "halt";

/** Whether the plain text of an orientation or a response could be denied, held or halted, budgets aside. */
export function mayStopText({ mode, checks, orientation, patterns, pii }: Policy): boolean {
  if (mode === "watch") return false;
  const writtenByAPerson: Record<string, unknown> = {
    length: orientation?.minLength ?? orientation?.maxLength,
    intent: orientation?.forbiddenIntents,
    secret: patterns?.secret,
    pii: patterns?.pii ?? Object.values(pii ?? {}).find(stops),
  };
  return CHECKS.some(
    ({ name, stages, action, reason }) =>
      (stages.includes("orient") || stages.includes("respond")) &&
      reason !== "budget_exhausted" &&
      stops(checks?.[name] ?? (writtenByAPerson[name] === undefined ? action : "halt")),
  );
}
