import { z } from "zod";
import type { Review } from "@/lib/base/db/types";
import { invalid } from "@/lib/base/problem";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { credentialsView } from "@/lib/features/fleet/people/credentials-view";
import { reachesAgent } from "@/lib/features/fleet/people/reach";
import { atLeast } from "@/lib/features/fleet/people/roles";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField } from "@/lib/rules/fields";
import { alreadyClosed, appendToReview, reviewNamed } from "./review";

export const noteSchema = z.object({ note: noteField });
/** Null takes the review away from whoever has it. */
export const assignmentSchema = z.object({ assignee: nameField.nullable() });

export const addNote = (store: Store, actor: Actor, id: string, note: string) =>
  store.writer.write(async (tx) => ({
    seq: appendToReview(tx, await reviewNamed(tx.db, id), { kind: "review.noted", actor, note }),
  }));

const noReviewer = (name: string | null) => invalid("assignee", `${JSON.stringify(name)} is nobody who can review`);

export async function requireReviewer(tx: Tx, name: string | null): Promise<void> {
  const role = name === null ? "operator" : (await tx.view(credentialsView)).people.get(name)?.role;
  if (!role || !atLeast(role, "operator")) throw noReviewer(name);
}

/** Gives the position of its entry, if it changed anything. */
export async function appendAssignment(tx: Tx, actor: Actor, review: Review, assignee: string | null) {
  if (review.state !== "open") throw alreadyClosed(review);
  if (review.assignee === assignee) return undefined;
  const reviewer = assignee === null ? undefined : (await tx.view(credentialsView)).people.get(assignee);
  if (reviewer && !reachesAgent(reviewer, agentNamed(await tx.view(rosterView), review.agent)))
    throw noReviewer(assignee);
  await tx.db.review.update({ where: { id: review.id }, data: { assignee } });
  const facts = { assignee, was: review.assignee ?? undefined };
  return appendToReview(tx, review, { kind: "review.assigned", actor, facts });
}

export function assignReview(store: Store, actor: Actor, id: string, assignee: string | null) {
  return store.writer.write(async (tx) => {
    await requireReviewer(tx, assignee);
    return { id, assignee, entry: await appendAssignment(tx, actor, await reviewNamed(tx.db, id), assignee) };
  });
}
