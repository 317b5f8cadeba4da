import type { Json } from "@/lib/base/json";
import type { Case } from "../check";

/** The call that a step makes: a decision, or an act that had none, as that of a `readOnly` tool may. */
export function callOf({ step, run }: Case): { tool: string; args: Json | undefined } | undefined {
  if (step.stage === "decide") return step;
  if (step.stage !== "act" || step.tool === undefined) return undefined;
  return run.history.step(step.decision ?? "")?.stage === "decide" ? undefined : { tool: step.tool, args: step.args };
}
