import { newId } from "@/lib/common/ids";
import type { Judgement } from "@/lib/rules/judge";
import type { Ruling } from "@/lib/runs/append-step";
import { judgePending } from "@/lib/runs/judge-pending";
import type { PendingStep } from "@/lib/runs/participant";
import type { PreparedStep } from "@/lib/runs/prepare-step";
import type { StepAnswer } from "@/lib/runs/step-entry";

/** Opens the review of a step that is about to be appended, if it needs one, and returns its id. */
export async function openReview({ tx, step, agent, lineage }: PendingStep, { outcome, findings }: Judgement) {
  if (outcome !== "hold") return undefined;
  const id = newId("review");
  const subject = { agent: agent.name, runId: lineage[0].row.id, step: step.id, check: findings[0]?.check ?? "" };
  await tx.db.review.create({ data: { id, kind: "hold", state: "open", seq: tx.nextSeq, at: tx.now, ...subject } });
  return id;
}

/** What a held step gets when it is sent again. Nothing, while its review is open. */
export async function ruleOnHeldStep(
  pending: PendingStep,
  prepared: PreparedStep,
  held: StepAnswer,
): Promise<Ruling | undefined> {
  const { id: review, state } = await pending.tx.db.review.findUniqueOrThrow({ where: { id: held.review } });
  if (state === "open") return undefined;
  if (state === "approved")
    return { judged: true, review, judgement: await judgePending(pending, prepared, { approved: true }) };
  const message = `The review of this step was ${state}. Choose another step.`;
  return {
    judged: true,
    review,
    judgement: { outcome: "deny", reason: held.reason, message, findings: [], notes: {} },
  };
}
