// How holds bear on the step path.

import type { Db, Review } from "@/lib/base/db/types";
import type { StepAnswer } from "@/lib/features/runs/answers";
import type { Judge, PendingStep, Ruling } from "@/lib/features/runs/participant";
import { findingsOf, type StepContent, type StepLeaf } from "@/lib/features/runs/step-entry";
import { entriesAt } from "@/lib/ledger/read";
import { approval } from "@/lib/rules/checks/approval";
import type { Finding } from "@/lib/rules/checks/check";
import { type Judgement, verdictOf } from "@/lib/rules/judging/judge";
import { quorumFor } from "@/lib/rules/quorum/electorate";
import { closeHold, closeOverdueHold, isOverdue, isToBeAskedAgain } from "./close-hold";
import { openHold } from "./open-hold";
import { isBallot, SCHEDULER } from "./review";

type Arrival = Pick<PendingStep, "tx" | "step" | "agent" | "lineage">;

/** The open hold that a step has to wait behind. An `act` has already happened, so it never waits. */
function blockerOf({ step, agent, lineage }: Arrival): string | undefined {
  return step.stage === "act" || agent.policy.mode === "watch" ? undefined : (lineage[0].row.heldBy ?? undefined);
}

/** It is judged once the hold is resolved. Only the cycle limit applies now, since the step counts as a cycle now. */
async function waitBehind(judge: Judge, review: string): Promise<Ruling> {
  const { guard, ...judgement } = await judge({ only: ({ reason }) => reason === "cycle_limit" });
  if (judgement.outcome === "halt") return { judgement };
  const message = "This run is held by an earlier step. Wait for that review, then send this step again.";
  return { review, judgement: { ...judgement, outcome: "hold", message } };
}

async function rulingOn(pending: PendingStep, judgement: Judgement, earlierReview?: string): Promise<Ruling> {
  const review = judgement.outcome === "hold" ? await openHold(pending, judgement) : earlierReview;
  return { judgement, review };
}

/** Judges a step that no halt covers, and opens its hold if it needs one. */
export async function ruleOnStep(pending: PendingStep, judge: Judge): Promise<Ruling> {
  const blocker = blockerOf(pending);
  return blocker ? waitBehind(judge, blocker) : rulingOn(pending, await judge());
}

/** A step may be held more than once, and each approval adds what was shown for it. */
async function acceptedIn(db: Db, approvals: Review[]): Promise<Finding[]> {
  return (await entriesAt<StepContent>(db, approvals)).flatMap(findingsOf).filter(({ action }) => action === "hold");
}

async function useApproval(pending: PendingStep, judge: Judge, hold: Review): Promise<Ruling> {
  const { tx, step, agent } = pending;
  await tx.db.review.update({ where: { id: hold.id }, data: { usedSeq: tx.nextSeq }, select: { id: true } });
  const where = { runId: hold.runId, step: step.id, kind: "hold", state: "approved" };
  const approvals = await tx.db.review.findMany({ where });
  // One person's approval does not stand in for a vote.
  if (step.stage === "decide" && !approvals.some(isBallot) && quorumFor(agent.policy, step.tool))
    return rulingOn(pending, await judge({ only: (check) => check === approval }), hold.id);
  const shown = await acceptedIn(tx.db, approvals);
  return rulingOn(pending, await judge({ approved: true, shown }), hold.id);
}

function refusalOf(hold: Review, held: StepAnswer): Ruling {
  const ballot = isBallot(hold);
  const why = {
    rejected: ballot ? "The voters rejected this step." : "A person rejected this step.",
    expired: ballot
      ? "The ballot on this step expired without a quorum."
      : "The review of this step expired before anyone approved it.",
  }[hold.state === "rejected" ? "rejected" : "expired"];
  const reason = ballot ? "no_consensus" : held.reason;
  const message = `${why} Choose another step.`;
  return { review: hold.id, judgement: { outcome: "deny", reason, message, findings: [], notes: {} } };
}

/** What a step that was once held gets when it is sent again. Nothing, if its latest answer stands. */
export async function ruleOnHeldStep(
  pending: PendingStep,
  judge: Judge,
  latest: StepAnswer,
): Promise<Ruling | undefined> {
  const { tx, step, agent } = pending;
  if (latest.review === undefined || (latest.outcome !== "hold" && latest.outcome !== "deny")) return undefined;
  let hold = await tx.db.review.findUniqueOrThrow({ where: { id: latest.review } });
  if (hold.step !== step.id) return blockerOf(pending) === hold.id ? undefined : ruleOnStep(pending, judge);

  if (hold.state === "open" && (await isOverdue(tx, hold))) hold = await closeOverdueHold(tx, hold);
  // After a denial too, since an admin may have overridden the ballot since.
  if (hold.state === "approved" && hold.usedSeq === null) return useApproval(pending, judge, hold);
  if (latest.outcome === "deny") return undefined;
  if (agent.policy.mode !== "watch" && (await isToBeAskedAgain(tx, hold)))
    return rulingOn(pending, { ...(await judge()), ...verdictOf(latest.findings) });
  if (agent.policy.mode !== "watch") return hold.state === "open" ? undefined : refusalOf(hold, latest);

  if (hold.state === "open")
    await closeHold(tx, hold, "expired", { kind: "review.expired", actor: SCHEDULER, facts: { cause: "watch" } });
  return ruleOnStep(pending, judge);
}

/** Whether these rulings would put a step to the checks. `latest` is its latest entry, if it is being sent again. */
export async function isJudgedNow(arrival: Arrival, latest: StepLeaf | undefined): Promise<boolean> {
  if (!latest) return blockerOf(arrival) === undefined;
  const id = latest.facts?.review;
  if (id === undefined || (latest.outcome !== "hold" && latest.outcome !== "deny")) return false;
  const hold = await arrival.tx.db.review.findUniqueOrThrow({ where: { id } });
  if (hold.step !== latest.step) return blockerOf(arrival) === undefined;
  if (hold.state === "approved" && hold.usedSeq === null) return true;
  // The end of a ballot's time may approve it.
  if (hold.state === "open" && isBallot(hold) && (await isOverdue(arrival.tx, hold))) return true;
  return latest.outcome === "hold" && arrival.agent.policy.mode === "watch";
}
