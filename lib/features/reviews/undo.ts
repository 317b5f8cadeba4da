import { z } from "zod";
import { conflict, invalid } from "@/lib/base/problem";
import { type Actor, isKind, type Leaf, parseLeaf } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { doWhatCanBeDone, MAX_REVIEWS_PER_BULK } from "./act-in-bulk";
import { appendAssignment, requireReviewer } from "./annotate-review";
import { appendReopening } from "./reopen-flag";
import { closeReview, holdIsFinal, labelOf, reviewNamed, STATE_OF_LABEL } from "./review";

export const undoSchema = z.object({ entries: z.array(z.int().min(1)).min(1).max(MAX_REVIEWS_PER_BULK) });

type Undoable = Leaf<"review.decided" | "review.corrected" | "review.assigned">;

const STATE_BEFORE = new Map(Object.entries(STATE_OF_LABEL));

const changedSince = () => conflict("review_changed", "The review has changed since then, so it was left as it is.");

async function ownChange(tx: Tx, actor: Actor, seq: number): Promise<Undoable> {
  const entry = await tx.db.entry.findUnique({ where: { seq, actor }, select: { leaf: true } });
  const leaf = entry && parseLeaf(entry.leaf);
  if (leaf && isKind(leaf, "review.decided", "review.corrected", "review.assigned")) return leaf;
  throw invalid("entries", `${seq} is not a label or an assignment of yours`);
}

async function takeBack(store: Store, tx: Tx, { kind, seq, actor, facts }: Undoable): Promise<number | undefined> {
  const review = await reviewNamed(tx.db, facts.id);
  if (kind === "review.assigned") {
    if (review.assignee !== facts.assignee) throw changedSince();
    await requireReviewer(tx, facts.was ?? null);
    return appendAssignment(tx, actor, review, facts.was ?? null);
  }
  if (review.kind === "hold") throw holdIsFinal();
  if (review.closedSeq !== seq) throw changedSince();
  if (facts.was === undefined) return appendReopening(store, tx, actor, review);
  // A flag that had no label had aged out.
  const state = STATE_BEFORE.get(facts.was) ?? "expired";
  const correction = { kind: "review.corrected", actor, facts: { was: labelOf(review) } } as const;
  return (await closeReview(tx, review, state, correction)).closedSeq ?? undefined;
}

/** Takes back the caller's own labels and assignments, with new entries. What someone has changed since stays. */
export function undoChanges(store: Store, actor: Actor, entries: number[]) {
  return store.writer.write(async (tx) => {
    const changes = new Map<string, () => Promise<number | undefined>>();
    for (const seq of entries) {
      const leaf = await ownChange(tx, actor, seq);
      if (changes.has(leaf.facts.id)) throw invalid("entries", `must name one entry of ${leaf.facts.id} at most`);
      changes.set(leaf.facts.id, () => takeBack(store, tx, leaf));
    }
    return doWhatCanBeDone(changes);
  });
}
