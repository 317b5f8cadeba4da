// What every kind of review shares: its states, and how it is found, written about and closed.

import { z } from "zod";
import { insertRows } from "@/lib/base/db/rows";
import type { Db, Review, ReviewEvent } from "@/lib/base/db/types";
import { conflict, notFound, type Problem } from "@/lib/base/problem";
import type { Caller } from "@/lib/features/fleet/people/caller";
import type { Closing, Facts, OfReview } from "@/lib/ledger/facts";
import type { KindsIn } from "@/lib/ledger/kinds";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";

export type ReviewKind = "hold" | "flag" | "sample";
export type ClosedState = "approved" | "rejected" | "expired";
export type ReviewState = "open" | ClosedState;
export type Label = "confirmed" | "false_alarm";

/** A form sends an empty note where there is none. */
export const optionalNote = z.preprocess(
  (note) => (note === "" || note === null ? undefined : note),
  noteField.optional(),
);

export const SCHEDULER: Actor = "system:scheduler";

/** One set of states serves all kinds: to reject a flagged step is to confirm its flag. */
export const STATE_OF_LABEL = { confirmed: "rejected", false_alarm: "approved" } as const;
const LABEL_OF_STATE: Record<string, Label | "unreviewed"> = {
  rejected: "confirmed",
  approved: "false_alarm",
  expired: "unreviewed",
};

export const labelOf = ({ kind, state }: Pick<Review, "kind" | "state">): Label | "unreviewed" | undefined =>
  kind === "hold" ? undefined : LABEL_OF_STATE[state];

export const isBallot = (review: Pick<Review, "veto">): boolean => review.veto !== null;

/** An admin can override a ballot that was lost. */
export const mayStillBeApproved = (review: Review): boolean =>
  review.kind === "hold" &&
  (review.state === "open" || (isBallot(review) && review.state !== "approved" && review.bypassCode === null));

export const reviewPath = (id: string): string => `/reviews?item=${encodeURIComponent(id)}`;

export async function reviewNamed(db: Db, id: string): Promise<Review> {
  const review = await db.review.findUnique({ where: { id } });
  if (!review || review.state === "drawn") throw notFound("review", id);
  return review;
}

/** Tells whoever came second who came first. */
export function alreadyClosed(review: Review): Problem {
  const result = labelOf(review)?.replace("_", " ") ?? review.state;
  const by = review.closedBy === null || review.closedBy === SCHEDULER ? "" : ` by ${actorName(review.closedBy)}`;
  return conflict("review_closed", `This review was already closed as ${result}${by}.`);
}

export const holdIsFinal = (): Problem =>
  conflict("review_is_hold", "The decision on a hold is final, since its agent may have acted on it.");

const newEvents: Batch<ReviewEvent[]> = {
  create: () => [],
  flush: (db, events) => insertRows(db, "ReviewEvent", events),
};

/** A mute is about many reviews, so it is in the history of none. */
export type ReviewEventKind = Exclude<KindsIn<"review.*">, "review.muted" | "review.unmuted">;
type ClosingKind = { [Kind in ReviewEventKind]: Facts[Kind] extends Closing ? Kind : never }[ReviewEventKind];

type WithFacts<Own> = Partial<Own> extends Own ? { facts?: Own } : { facts: Own };

/** An entry about a review, without the facts that `Added` lists, which are filled in here. */
type Happening<Kinds extends ReviewEventKind, Added> = {
  [Kind in Kinds]: { kind: Kind; actor: Actor; note?: string } & WithFacts<Omit<Facts[Kind], keyof Added>>;
}[Kinds];
export type Closure = Happening<ClosingKind, Closing>;

const withFacts = <Entry extends { facts?: object }, More>(entry: Entry, more: More) => ({
  ...entry,
  facts: { ...more, ...entry.facts },
});

/** Appends an entry about a review, where both its run and its own history find it. */
export function appendToReview(
  tx: Tx,
  review: Review,
  { note, ...entry }: Happening<ReviewEventKind, OfReview>,
): number {
  const { id, agent, run, runId, step, tool } = review;
  const subject = { agent, run: run ?? undefined, runId: runId ?? undefined, step: step ?? undefined };
  const { seq } = tx.append(
    { ...withFacts(entry, { id, of: review.kind }), ...subject, tool: tool ?? undefined },
    { content: note === undefined ? undefined : { note } },
  );
  tx.batch(newEvents).push({ reviewId: id, seq });
  return seq;
}

export async function closeReview(tx: Tx, review: Review, state: ClosedState, happening: Closure): Promise<Review> {
  const facts = {
    state,
    label: labelOf({ kind: review.kind, state }),
    check: review.check || undefined,
    waitedMs: review.state === "open" ? tx.now - review.at : undefined,
  } satisfies Partial<Closing>;
  const closedSeq = appendToReview(tx, review, withFacts(happening, facts));
  const data = { state, closedSeq, closedAt: tx.now, closedBy: happening.actor, dueAt: null, repeatKey: null };
  return tx.db.review.update({ where: { id: review.id }, data });
}

/** How a caller may stand in an electorate. A name that looks like an actor never takes that actor's seat. */
export const seatNamesOf = ({ actor, name }: Pick<Caller, "actor" | "name">): string[] =>
  /^(agent|person):/.test(name) ? [actor] : [actor, name];
