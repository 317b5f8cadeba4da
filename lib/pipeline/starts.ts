// Two resumptions of one saved task send the same decision. Its `startId` tells a second start from a retry.
import type { Entry } from "@/lib/base/db/types";
import type { StepAnswer } from "@/lib/features/runs/answers";
import { parseLeaf } from "@/lib/ledger/leaf";
import type { Policy } from "@/lib/rules/policy/schema";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";

export const startIdOf = (step: StepHead): string | undefined => (step.stage === "decide" ? step.startId : undefined);

/** `earlier` is the latest entry of the same step. */
export function isAnotherStart(step: StepHead, earlier: Entry): boolean {
  const startId = startIdOf(step);
  if (startId === undefined) return false;
  const leaf = parseLeaf(earlier.leaf);
  return (leaf.kind === "step" || leaf.kind === "step.repeated") && leaf.facts?.startId !== startId;
}

/**
 * A call that needed no approval may be asked for anew. An approved one is not `spent` until its act arrives,
 * or a person would be asked to approve again what is being done.
 */
export function forAnotherStart(answer: StepAnswer, { mode }: Policy): StepAnswer {
  if (!allows(answer.outcome)) return answer;
  if (answer.review === undefined || mode === "watch") return { ...answer, spent: true };
  const message =
    "This call was approved once, and has already been started. Find out what it did before you ask again.";
  return { ...answer, outcome: "deny", reason: "decision_rejected", message, findings: [] };
}
