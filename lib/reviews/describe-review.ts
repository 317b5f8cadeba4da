// Reviews as the API shows them.
import type { Caller } from "@/lib/access/caller";
import { rosterView } from "@/lib/agents/roster";
import { notFound } from "@/lib/common/problem";
import { toIso } from "@/lib/common/time";
import type { Db, Review } from "@/lib/db/types";
import { actorName } from "@/lib/ledger/leaf";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import { tallyOf } from "@/lib/rules/quorum/tally";
import type { StepContent } from "@/lib/runs/step-entry";
import { seatNamesOf } from "./cast-vote";
import { clockOf } from "./hold-clock";
import { isBallot, labelOf, reviewNamed } from "./review";

const MAX_BALLOTS_LISTED = 100;

/** An agent sees its own reviews and those that it votes on. To it, the rest do not exist. */
export async function reviewSeenBy(db: Db, caller: Caller, id: string): Promise<Review> {
  const review = await reviewNamed(db, id);
  if (caller.kind === "person" || (review.agent === caller.name && review.kind !== "sample")) return review;
  if (await db.reviewSeat.findFirst({ where: { reviewId: id, voter: { in: seatNamesOf(caller) } } })) return review;
  throw notFound("review", id);
}

export function summariseReview(review: Review) {
  const { id, kind, state, seq, agent, run, step, tool, check, code, peer, count, assignee, closedBy } = review;
  return {
    ...{ id, kind, state, label: labelOf(review), seq, agent, run, step, tool, check, code, peer, count, assignee },
    openedAt: toIso(review.at),
    closedAt: toIso(review.closedAt),
    closedBy: closedBy && actorName(closedBy),
  };
}

async function describeBallot(db: Db, { id, veto, bypassCode, state }: Review) {
  const seats = await db.reviewSeat.findMany({ where: { reviewId: id }, orderBy: { voter: "asc" } });
  return {
    reason: state === "rejected" || state === "expired" ? "no_consensus" : undefined,
    veto,
    tally: tallyOf(seats.map(({ vote }) => vote)),
    votes: seats.map(({ voter, vote, provider }) => ({ voter: actorName(voter), vote, provider })),
    bypassCode: bypassCode ?? undefined,
  };
}

export async function describeReview(store: Store, review: Review) {
  const waiting = review.kind === "hold" && review.state === "open";
  return {
    ...summariseReview(review),
    ...(waiting && (await clockOf(store.db, await store.writer.view(rosterView), store.now(), review))),
    ...(isBallot(review) && (await describeBallot(store.db, review))),
  };
}

/** The oldest ballots that wait for this voter, each with the arguments as they are stored. */
export async function openBallots(store: Store, voter: Caller) {
  const reviews = await store.db.review.findMany({
    where: { kind: "hold", state: "open", seats: { some: { voter: { in: seatNamesOf(voter) }, vote: null } } },
    orderBy: { seq: "asc" },
    take: MAX_BALLOTS_LISTED,
  });
  const ballots = [];
  for (const review of reviews) {
    const entry = await store.db.entry.findUniqueOrThrow({ where: { seq: review.seq } });
    const args = decodeEntry<StepContent>(entry).content?.step.args ?? null;
    ballots.push({ ...(await describeReview(store, review)), args });
  }
  return { ballots };
}
