import type { Case } from "./check";

/** The tool that a step calls: a decision's, or that of an act that had none, as that of a `readOnly` tool may. */
export function callOf({ step, run }: Case): { tool: string } | undefined {
  if (step.stage === "decide") return step;
  if (step.stage !== "act" || step.tool === undefined) return undefined;
  return run.history.step(step.decision ?? "")?.stage === "decide" ? undefined : { tool: step.tool };
}
