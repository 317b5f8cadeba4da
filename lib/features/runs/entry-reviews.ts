import type { Db } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import type { Leaf } from "@/lib/ledger/leaf";
import { nameOfFinding } from "@/lib/rules/finding-names";

/** Enough of a review to link to it. `name` is that of its check or rule, if it has one. */
export type ReviewLink = { id: string; name: string; isHold: boolean; isByHand: boolean; isOpen: boolean };

/** Gives the reviews of each of these entries, newest first: its flags, and the hold that it waited on. */
export async function reviewsOfEntries(db: Db, leaves: Leaf[]): Promise<(leaf: Leaf) => ReviewLink[]> {
  const holdOf = (leaf: Leaf) => (leaf.kind === "step" && leaf.facts?.review) || [];
  const runIds = leaves.flatMap(({ runId }) => runId ?? []);
  const seq = { in: leaves.map((leaf) => leaf.seq) };
  const subjects = [
    ...(await db.reviewSubject.findMany({ where: { runId: { in: [...new Set(runIds)] }, seq } })),
    ...(runIds.length < leaves.length ? await db.reviewSubject.findMany({ where: { runId: null, seq } }) : []),
  ];
  const reviews = await db.review.findMany({
    where: { id: { in: [...new Set([...subjects.map(({ reviewId }) => reviewId), ...leaves.flatMap(holdOf)])] } },
    orderBy: { at: "desc" },
  });
  const subjectsBySeq = groupBy(subjects, (subject) => subject.seq);
  return (leaf) => {
    const flagIds = subjectsBySeq.get(leaf.seq)?.map(({ reviewId }) => reviewId) ?? [];
    return reviews
      .filter(({ id, kind }) => id === holdOf(leaf) || (kind === "flag" && flagIds.includes(id)))
      .map((review) => ({
        id: review.id,
        name: nameOfFinding(review),
        isHold: review.kind === "hold",
        isByHand: review.flaggedBy !== null,
        isOpen: review.state === "open",
      }));
  };
}
