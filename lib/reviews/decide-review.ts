import { z } from "zod";
import { conflict, notFound } from "@/lib/common/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { noteField } from "@/lib/rules/fields";

export const decisionSchema = z.object({ decision: z.enum(["approve", "reject"]), note: noteField.optional() });

export function decideReview(
  store: Store,
  actor: Actor,
  id: string,
  { decision, note }: z.infer<typeof decisionSchema>,
) {
  return store.writer.write(async (tx) => {
    const review = await tx.db.review.findUnique({ where: { id } });
    if (!review) throw notFound("review", id);
    if (review.state !== "open") throw conflict("review_closed", `This review is already ${review.state}.`);
    const state = decision === "approve" ? "approved" : "rejected";
    await tx.db.review.update({ where: { id }, data: { state, decidedAt: tx.now, decidedBy: actor } });
    const { agent, runId, step } = review;
    tx.append({ kind: "review.decided", actor, agent, runId, step, facts: { id, state } }, { content: { note } });
    return { id, state };
  });
}
