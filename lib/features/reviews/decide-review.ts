import { z } from "zod";
import type { Review } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { closeHold, requireTimeLeft } from "./close-hold";
import {
  alreadyClosed,
  closeReview,
  holdIsFinal,
  isBallot,
  labelOf,
  optionalNote,
  reviewNamed,
  STATE_OF_LABEL,
} from "./review";
import { canBeShown, requireShown } from "./show-held-step";

const STATE_OF_DECISION = { approve: "approved", reject: "rejected", ...STATE_OF_LABEL } as const;

export const decisionSchema = z.object({
  decision: z.enum(["approve", "reject", "confirmed", "false_alarm"]),
  note: optionalNote,
});
type Decision = z.infer<typeof decisionSchema>;

export const correctionSchema = z.object({ label: z.enum(["confirmed", "false_alarm"]), note: optionalNote });
type Correction = z.infer<typeof correctionSchema>;

const stateOf = (review: Review) => ({ id: review.id, state: review.state, label: labelOf(review) });
const resultOf = (closed: Review) => ({ ...stateOf(closed), entry: closed.closedSeq ?? undefined });

/** It refuses only before it has changed anything. */
export async function appendDecision(
  tx: Tx,
  actor: Actor,
  review: Review,
  { decision, note }: Decision,
  shown = false,
) {
  if (isBallot(review))
    throw conflict("review_needs_quorum", "Its voters decide this review. Vote on it, or have an admin override it.");
  if (review.state !== "open") throw alreadyClosed(review);
  const [state, happening] = [STATE_OF_DECISION[decision], { kind: "review.decided", actor, note } as const];
  if (review.kind !== "hold") return closeReview(tx, review, state, happening);
  if (decision in STATE_OF_LABEL)
    throw conflict("review_is_hold", "A hold is approved or rejected. Labels are for flags.", "decision");
  await requireTimeLeft(tx, review);
  if (decision === "approve") await requireShown(tx.db, review, shown);
  return closeHold(tx, review, state, happening);
}

/** The ledger's lock orders two people who decide at once: the second is told who was first. */
export async function decideReview(core: Core, actor: Actor, id: string, decision: Decision) {
  const shown = decision.decision === "approve" && (await canBeShown(core, actor, id));
  return core.writer.write(async (tx) =>
    resultOf(await appendDecision(tx, actor, await reviewNamed(tx.db, id), decision, shown)),
  );
}

/** Changes a flag's label, or labels one that aged out. The earlier label stays in the ledger. */
export function correctLabel(store: Store, actor: Actor, id: string, { label, note }: Correction) {
  return store.writer.write(async (tx) => {
    const review = await reviewNamed(tx.db, id);
    if (review.kind === "hold") throw holdIsFinal();
    const was = labelOf(review);
    if (was === label) return stateOf(review);
    const kind = was === undefined ? "review.decided" : "review.corrected";
    return resultOf(await closeReview(tx, review, STATE_OF_LABEL[label], { kind, actor, note, facts: { was } }));
  });
}
