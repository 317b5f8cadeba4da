import type { Db, Review } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import { resolveAlert } from "@/lib/features/alerts/raise";
import { runById, saveRun } from "@/lib/features/runs/live-runs";
import { parseLeaf } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { resultOf, tallyOf } from "@/lib/rules/quorum/tally";
import { clockOf } from "./hold-clock";
import { type ClosedState, type Closure, closeReview, isBallot, SCHEDULER } from "./review";

export const waitingAlertKey = (id: string): string => `hold:${id}`;

/** Closes a hold, and lets its run go on unless another hold is open on it. */
export async function closeHold(tx: Tx, hold: Review, state: ClosedState, happening: Closure): Promise<Review> {
  const closed = await closeReview(tx, hold, state, happening);
  await tx.db.heldStep.deleteMany({ where: { reviewId: hold.id } });
  await resolveAlert(tx, waitingAlertKey(hold.id));
  if (hold.runId === null) return closed;
  const run = await runById(tx, hold.runId);
  if (run.row.heldBy === hold.id) {
    const other = await tx.db.review.findFirst({ where: { runId: hold.runId, kind: "hold", state: "open" } });
    run.row.heldBy = other?.id ?? null;
    saveRun(tx, run);
  }
  return closed;
}

export async function readBallot(db: Db, reviewId: string) {
  const seats = await db.reviewSeat.findMany({ where: { reviewId }, orderBy: { voter: "asc" } });
  return { seats, tally: tallyOf(seats.map(({ vote }) => vote)) };
}

/** Closes a ballot if its votes, or the end of its time, have decided it. */
export async function countVotes(tx: Tx, ballot: Review, timeIsUp: boolean): Promise<Review> {
  const { tally } = await readBallot(tx.db, ballot.id);
  const result = resultOf(tally, { veto: ballot.veto === true, timeIsUp });
  if (result === "open") return ballot;
  return closeHold(tx, ballot, result, { kind: "review.counted", actor: SCHEDULER, facts: { ...tally, timeIsUp } });
}

/** Time never approves. It only ends the wait for a veto on a ballot that already has its quorum. */
export const closeOverdueHold = (tx: Tx, hold: Review): Promise<Review> =>
  isBallot(hold)
    ? countVotes(tx, hold, true)
    : closeHold(tx, hold, "expired", { kind: "review.expired", actor: SCHEDULER });

export async function isOverdue(tx: Tx, hold: Review): Promise<boolean> {
  if (tx.now < hold.at + (hold.timeoutMs ?? 0)) return false;
  return (await clockOf(tx.db, tx.now, hold)).leftMs === 0;
}

/** The scheduler may not have come round to it yet. */
export async function requireTimeLeft(tx: Tx, hold: Review): Promise<void> {
  if (await isOverdue(tx, hold)) throw conflict("review_closed", "The time for this review has run out.");
}

/** For a restored backup, which cannot know whether an approval in it was used afterwards. Returns how many it expired. */
export async function expireApprovals(tx: Tx): Promise<number> {
  const holds = await tx.db.review.findMany({ where: { kind: "hold", state: "approved", usedSeq: null } });
  for (const hold of holds) {
    await closeHold(tx, hold, "expired", { kind: "review.expired", actor: SCHEDULER, facts: { cause: "restore" } });
  }
  return holds.length;
}

/** Closes every open hold without deciding it. Its step is held anew when its agent sends it again. */
export async function askAgain(tx: Tx, cause: "restore" | "secret"): Promise<void> {
  const happening = { kind: "review.expired", actor: SCHEDULER, facts: { cause, askAgain: true } } as const;
  for (const hold of await tx.db.review.findMany({ where: { kind: "hold", state: "open" } }))
    await closeHold(tx, hold, "expired", happening);
}

export async function isToBeAskedAgain(tx: Tx, { state, closedSeq }: Review): Promise<boolean> {
  const closing = state === "expired" && closedSeq !== null && (await tx.readEntry(closedSeq));
  const leaf = closing ? parseLeaf(closing.leaf) : undefined;
  return leaf?.kind === "review.expired" && leaf.facts?.askAgain === true;
}
