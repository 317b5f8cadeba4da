import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { invalid, notFound } from "@/lib/base/problem";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { type Actor, parseLeaf } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { nameField } from "@/lib/rules/fields";
import { findingNamed } from "@/lib/rules/finding-names";
import { CHECKS } from "@/lib/rules/judging/registry";
import { DEFAULT_FLAG_LIFETIME_MS } from "@/lib/rules/policy/review-settings";
import { appendToReview, optionalNote } from "./review";

export const handFlagSchema = z.object({
  /** The step's position in the ledger. */
  seq: z.int().min(1),
  /** The check that should have caught it, or a rule, as `rule:NAME`. */
  check: nameField.optional(),
  note: optionalNote,
});
type HandFlag = z.infer<typeof handFlagSchema>;

export const handFlagKey = (seq: number, blamed: string): string => `hand ${seq} ${blamed}`;

/** A second flag on the same step joins the first, while that is open. */
export function flagStep(store: Store, actor: Actor, { seq, check: blamed = "", note }: HandFlag) {
  const { check, code } = findingNamed(blamed);
  if (check !== "" && !CHECKS.some(({ name }) => name === check)) throw invalid("check", "is not the name of a check");
  return store.writer.write(async (tx) => {
    const entry = await tx.db.entry.findUnique({ where: { seq }, select: { leaf: true } });
    const leaf = entry && parseLeaf(entry.leaf);
    if (leaf?.kind !== "step") throw notFound("step", String(seq));
    const { at, agent, runId, run, step, tool, facts } = leaf;
    const repeatKey = handFlagKey(seq, blamed);
    let review = await tx.db.review.findUnique({ where: { repeatKey } });
    if (!review) {
      const lifetimeMs = (await tx.view(rosterView)).get(agent)?.policy.flagLifetimeMs ?? DEFAULT_FLAG_LIFETIME_MS;
      const subject = { seq, agent, runId, run, step, tool, check, code, peer: facts?.peer };
      const standing = { kind: "flag", state: "open", count: 1, mutedUntil: 0, dueAt: tx.now + lifetimeMs };
      review = await tx.db.review.create({
        data: { id: newId("review"), at: tx.now, lastAt: tx.now, flaggedBy: actor, repeatKey, ...subject, ...standing },
      });
      await tx.db.reviewSubject.create({ data: { reviewId: review.id, seq, at, runId, step } });
    }
    appendToReview(tx, review, { kind: "review.flagged", actor, note, facts: { seq, check: blamed || undefined } });
    return { id: review.id };
  });
}
