import type { Db, Review } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import { raiseAlert } from "@/lib/features/alerts/raise";
import type { Job } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { DEFAULT_HOLD_ALERT_AFTER_MS } from "@/lib/rules/policy/review-settings";
import { closeOverdueHold, waitingAlertKey } from "./close-hold";
import { type HoldClock, holdClocks } from "./hold-clock";
import { queueOtherFlags } from "./queue-flags";
import { closeReview, isBallot, reviewPath, SCHEDULER } from "./review";
import { settleDrawnRun } from "./samples";
import { hasReviewDue } from "./store";

/** Small, so that steps and halts never wait long behind one write. */
const MAX_REVIEWS_PER_WRITE = 50;
const MIN_PAUSED_WAIT_MS = SECOND_MS;

/** Holds go first: a run is waiting on each. */
async function dueReviews(db: Db, now: number): Promise<Review[]> {
  const due = { where: { dueAt: { lte: now } }, take: MAX_REVIEWS_PER_WRITE };
  const any = await db.review.findMany(due);
  if (any.length < MAX_REVIEWS_PER_WRITE) return any;
  const holds = await db.review.findMany({ ...due, where: { ...due.where, kind: "hold", state: "open" } });
  return holds.length > 0 ? holds : any;
}

async function tendHold(tx: Tx, hold: Review, { leftMs, paused }: HoldClock): Promise<void> {
  if (leftMs === 0) return void (await closeOverdueHold(tx, hold));
  const policy = (await tx.view(rosterView)).get(hold.agent)?.policy;
  const alertAt = hold.at + (policy?.holdAlertAfterMs ?? DEFAULT_HOLD_ALERT_AFTER_MS);
  const alertsNow = !hold.alerted && alertAt <= tx.now;
  if (alertsNow) {
    await raiseAlert(tx, {
      key: waitingAlertKey(hold.id),
      kind: "hold_waiting",
      severity: "warning",
      summary: `${hold.agent} is waiting for ${isBallot(hold) ? "a vote" : "a person"} on ${hold.tool ?? `a step that ${hold.check} held`}`,
      path: reviewPath(hold.id),
      agents: [hold.agent],
    });
  }
  const alerted = hold.alerted || alertsNow;
  const soonestEnd = tx.now + (paused ? Math.max(leftMs, MIN_PAUSED_WAIT_MS) : leftMs);
  const dueAt = alerted ? soonestEnd : Math.min(soonestEnd, alertAt);
  await tx.db.review.update({ where: { id: hold.id }, data: { alerted, dueAt } });
}

async function tendDue(tx: Tx): Promise<number> {
  const due = await dueReviews(tx.db, tx.now);
  const since = Math.min(tx.now, ...due.map(({ at }) => at));
  const clockOf = await holdClocks(tx.db, tx.now, since);
  for (const review of due) {
    if (review.kind === "hold") await tendHold(tx, review, await clockOf(review));
    else if (review.state === "drawn") await settleDrawnRun(tx, review);
    else await closeReview(tx, review, "expired", { kind: "review.expired", actor: SCHEDULER });
  }
  return due.length;
}

/** Alerts on waiting holds, ends those whose time is up, queues samples, and ages old flags out. */
export async function tendReviews(store: Store, stopped?: AbortSignal): Promise<void> {
  for (let more = await hasReviewDue(store.db, store.now()); more && !stopped?.aborted; ) {
    more = (await store.writer.write(tendDue)) === MAX_REVIEWS_PER_WRITE;
  }
}

export const reviewJobs: Job[] = [
  {
    name: "reviews",
    whenFailing: "Holds neither expire nor raise alerts",
    screen: "/reviews",
    everyMs: 250,
    start: (core) => void core.writer.hooks.add({ closing: (tx) => queueOtherFlags(core, tx) }),
    run: (core) => tendReviews(core, core.stopping),
  },
];
