import type { StepHead } from "../step-head";
import type { Reason } from "../vocabulary";
import type { Cost } from "./cost";
import type { PastStep, RunHistory } from "./history";

/** A decision counts once, and only if it was judged on its merits. */
export const countsAsCycle = (step: StepHead, { reason }: { reason?: Reason }, history: RunHistory): boolean =>
  step.stage === "decide" && reason !== "cycle_limit" && !history.step(step.id);

export function toolOf(step: StepHead, history: RunHistory): string | undefined {
  if (step.stage === "decide") return step.tool;
  if (step.stage !== "act") return undefined;
  return step.tool ?? (step.decision === undefined ? undefined : history.step(step.decision)?.tool);
}

export function pastStepOf(
  step: StepHead,
  { outcome, notes }: Pick<PastStep, "outcome" | "notes">,
  where: { seq: number; at: number; cost: Cost; history: RunHistory },
): PastStep {
  const act = step.stage === "act" ? step : undefined;
  return {
    id: step.id,
    seq: where.seq,
    at: where.at,
    stage: step.stage,
    outcome,
    tool: toolOf(step, where.history),
    estimate: step.stage === "decide" ? where.cost : undefined,
    decision: act?.decision,
    ok: act?.ok,
    notes,
  };
}
