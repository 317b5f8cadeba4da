import { z } from "zod";
import { keyOf } from "@/lib/base/answer-fields";
import { conflict } from "@/lib/base/problem";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import type { Core } from "@/lib/features/core";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { BYPASS_TAG } from "@/lib/rules/vocabulary";
import { BYPASS_REASONS } from "./bypass-codes";
import { closeHold, readBallot } from "./close-hold";
import {
  alreadyClosed,
  appendToReview,
  isBallot,
  mayStillBeApproved,
  optionalNote,
  reviewNamed,
  reviewPath,
} from "./review";
import { canBeShown, requireShown } from "./show-held-step";

export const overrideSchema = z
  .object({ code: keyOf(BYPASS_REASONS), note: optionalNote })
  .refine(({ code, note }) => code !== "OTHER" || note !== undefined, {
    path: ["note"],
    message: "is required with the code OTHER",
  });
type Override = z.infer<typeof overrideSchema>;

const alertKey = (id: string): string => `bypass:${id}`;

/** Approves a ballot that is open, was rejected or has expired. The agent still has to send its step again. */
export async function overrideBallot(core: Core, actor: Actor, id: string, { code, note }: Override) {
  const shown = await canBeShown(core, actor, id);
  return core.writer.write(async (tx) => {
    const ballot = await reviewNamed(tx.db, id);
    if (!isBallot(ballot)) throw conflict("review_has_no_ballot", "This review has no vote to override.");
    if (!mayStillBeApproved(ballot)) throw alreadyClosed(ballot);
    await requireShown(tx.db, ballot, shown);
    const facts = { tag: BYPASS_TAG, code, was: ballot.state, ...(await readBallot(tx.db, id)).tally };
    const { closedSeq } = await closeHold(tx, ballot, "approved", { kind: "review.bypassed", actor, note, facts });
    await tx.db.review.update({ where: { id }, data: { bypassCode: code } });
    await raiseAlert(tx, {
      key: alertKey(id),
      kind: "consensus_bypassed",
      severity: "error",
      summary: `${BYPASS_TAG}: ${actorName(actor)} overrode the vote on ${ballot.tool} for ${ballot.agent} (${code})`,
      path: reviewPath(id),
      agents: [ballot.agent],
    });
    return { id, state: "approved", tag: BYPASS_TAG, code, seq: closedSeq };
  });
}

export function acknowledgeBypass(store: Store, actor: Actor, id: string) {
  return store.writer.write(async (tx) => {
    const ballot = await reviewNamed(tx.db, id);
    if (ballot.bypassCode === null) throw conflict("review_not_bypassed", "Nobody overrode this review.");
    if (ballot.bypassSeenBy === null) {
      appendToReview(tx, ballot, { kind: "review.acknowledged", actor });
      await tx.db.review.update({ where: { id }, data: { bypassSeenBy: actor } });
      await resolveAlert(tx, alertKey(id));
    }
    return { id, acknowledgedBy: actorName(ballot.bypassSeenBy ?? actor) };
  });
}
