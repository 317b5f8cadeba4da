import { z } from "zod";
import { conflict, isProblem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField } from "@/lib/rules/fields";
import { appendAssignment, assignmentSchema, requireReviewer } from "./annotate-review";
import type { BulkResult } from "./answers";
import { appendDecision, decisionSchema } from "./decide-review";
import { reviewNamed } from "./review";

export const MAX_REVIEWS_PER_BULK = 200;

/** By id and never by filter, so that it cannot reach an item that arrived after the list was shown. */
export const bulkSchema = z
  .object({ ids: z.array(nameField).min(1).max(MAX_REVIEWS_PER_BULK) })
  .extend(decisionSchema.partial().shape)
  .extend(assignmentSchema.partial().shape)
  .refine(({ decision, assignee }) => (decision === undefined) !== (assignee === undefined), {
    path: ["decision"],
    message: "give either decision or assignee",
  });
type Bulk = z.infer<typeof bulkSchema>;

/** By review, each change gives the position of its entry, or refuses before it has changed anything. */
export async function doWhatCanBeDone(changes: Map<string, () => Promise<number | undefined>>): Promise<BulkResult> {
  const result: BulkResult = { done: [], entries: [], refused: [] };
  for (const [id, change] of changes) {
    try {
      const entry = await change();
      result.done.push(id);
      if (entry !== undefined) result.entries.push(entry);
    } catch (error) {
      if (!isProblem(error)) throw error;
      result.refused.push({ id, code: error.code, detail: error.message });
    }
  }
  return result;
}

/** Does what it can, and says of each of the rest why not. */
export function actInBulk(store: Store, actor: Actor, { ids, decision, note, assignee = null }: Bulk) {
  async function actOn(tx: Tx, id: string): Promise<number | undefined> {
    const review = await reviewNamed(tx.db, id);
    if (decision === undefined) return appendAssignment(tx, actor, review, assignee);
    if (review.kind === "hold" && decision === "approve")
      throw conflict("approve_one_by_one", "Holds are approved one at a time, with their arguments in view.");
    return (await appendDecision(tx, actor, review, { decision, note })).closedSeq ?? undefined;
  }

  return store.writer.write(async (tx) => {
    await requireReviewer(tx, assignee);
    return doWhatCanBeDone(new Map(ids.map((id) => [id, () => actOn(tx, id)])));
  });
}
