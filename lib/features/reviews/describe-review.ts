// Reviews as the API shows them.

import type { Db, Review } from "@/lib/base/db/types";
import { notFound } from "@/lib/base/problem";
import { toIso } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { Caller } from "@/lib/features/fleet/people/caller";
import { atLeast } from "@/lib/features/fleet/people/roles";
import { actorName } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { readBallot } from "./close-hold";
import heldSteps from "./held-steps.worker";
import { clockOf } from "./hold-clock";
import { countQueue, listQueue, type QueueFilter } from "./queue";
import { isBallot, labelOf, mayStillBeApproved, reviewNamed, seatNamesOf } from "./review";
import { inPlaceIfSmall } from "./show-held-step";
import { MAX_WAIT_MS, type Wait, waitForReview } from "./wait-for-review";

const MAX_BALLOTS_LISTED = 100;

const hasSeat = async (db: Db, caller: Caller, { id }: Review): Promise<boolean> =>
  (await db.reviewSeat.count({ where: { reviewId: id, voter: { in: seatNamesOf(caller) } } })) > 0;

/** An agent sees its own reviews and those that it votes on. To it, the rest do not exist. */
async function reviewSeenBy(db: Db, caller: Caller, id: string): Promise<Review> {
  const review = await reviewNamed(db, id);
  if (caller.kind === "person" || (review.agent === caller.name && review.kind !== "sample")) return review;
  if (await hasSeat(db, caller, review)) return review;
  throw notFound("review", id);
}

function summariseReview(review: Review) {
  const { id, kind, state, seq, agent, run, step, tool, check, code, peer, count, assignee, closedBy } = review;
  return {
    ...{ id, kind, state, label: labelOf(review), seq, agent, run, step, tool, check, code, peer, count, assignee },
    openedAt: toIso(review.at),
    closedAt: toIso(review.closedAt),
    closedBy: closedBy && actorName(closedBy),
  };
}

async function describeBallot(db: Db, { id, veto, bypassCode, state }: Review) {
  const { seats, tally } = await readBallot(db, id);
  return {
    reason: state === "rejected" || state === "expired" ? "no_consensus" : undefined,
    veto,
    tally,
    votes: seats.map(({ voter, vote, provider }) => ({ voter: actorName(voter), vote, provider })),
    bypassCode: bypassCode ?? undefined,
  };
}

/** Those who can approve a step read it whole. Everyone else reads what the ledger keeps. */
const mayApprove = (caller: Caller, isSeated: boolean): boolean =>
  caller.kind === "person" ? atLeast(caller.role, "operator") : isSeated;

async function describeStanding(store: Store, review: Review) {
  const waiting = review.kind === "hold" && review.state === "open";
  return {
    ...summariseReview(review),
    ...(waiting && (await clockOf(store.db, store.now(), review))),
    ...(isBallot(review) && (await describeBallot(store.db, review))),
  };
}

/** With `waitMs`, it waits for an open review to close. */
export async function readReview(core: Core, caller: Caller, id: string, wait: Wait) {
  const waitMs = Math.min(wait.waitMs, MAX_WAIT_MS);
  let review = await reviewSeenBy(core.db, caller, id);
  if (review.state === "open" && waitMs > 0) review = await waitForReview(core, id, { ...wait, waitMs });
  const standing = await describeStanding(core, review);
  if (!mayStillBeApproved(review) || !mayApprove(caller, await hasSeat(core.db, caller, review))) return standing;
  return inPlaceIfSmall(core, [review], heldSteps.of("review", core.ring(), standing));
}

export async function describeQueue(db: Db, filter: QueueFilter, now: number) {
  const { reviews, ...page } = await listQueue(db, filter, now);
  return { reviews: reviews.map(summariseReview), ...page, open: await countQueue(db, now) };
}

/** The oldest ballots that wait for this voter, each with its arguments, or null where they cannot be shown. */
export async function openBallots(core: Core, voter: Caller) {
  const reviews = await core.db.review.findMany({
    where: { kind: "hold", state: "open", seats: { some: { voter: { in: seatNamesOf(voter) }, vote: null } } },
    orderBy: { seq: "asc" },
    take: MAX_BALLOTS_LISTED,
  });
  const standings = [];
  for (const review of reviews) standings.push(await describeStanding(core, review));
  return inPlaceIfSmall(core, reviews, heldSteps.of("ballots", core.ring(), standings, mayApprove(voter, true)));
}
