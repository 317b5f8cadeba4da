import type { Db, Destination } from "@/lib/base/db/types";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { plural } from "@/lib/base/words";
import type { Job } from "@/lib/features/core";
import type { Tx } from "@/lib/ledger/transaction";
import { raiseAlert, resolveAlert } from "./raise";
import { isAlertOpen, lagsOfFeeds } from "./store";

export const LAGGING_AFTER_MS = 5 * MINUTE_MS;
const CAUGHT_UP_WITHIN_MS = MINUTE_MS;
const PATH = "/alerts/destinations";

export const lagKey = (id: string): string => `feed_lagging:${id}`;

async function alertsDue(db: Db, now: number) {
  const due = [];
  for (const feed of await lagsOfFeeds(db)) {
    const [waitedMs, isOpen] = [now - (feed.since ?? now), await isAlertOpen(db, lagKey(feed.id))];
    if (isOpen ? waitedMs < CAUGHT_UP_WITHIN_MS : waitedMs >= LAGGING_AFTER_MS) due.push({ ...feed, waitedMs, isOpen });
  }
  return due;
}

export const watchFeeds: Job = {
  name: "alerts-feed-lag",
  whenFailing: "A feed that falls behind raises no alert",
  screen: "/alerts/destinations",
  everyMs: SECOND_MS,
  async run(core) {
    if ((await alertsDue(core.db, core.now())).length === 0) return;
    await core.writer.write(async (tx) => {
      for (const { id, name, entries, waitedMs, isOpen } of await alertsDue(tx.db, tx.now)) {
        const summary = `The feed ${name} is ${plural(entries, "entry", "entries")} behind. The oldest has waited ${Math.floor(waitedMs / MINUTE_MS)} minutes.`;
        if (isOpen) await resolveAlert(tx, lagKey(id));
        else await raiseAlert(tx, { key: lagKey(id), kind: "feed_lagging", severity: "error", summary, path: PATH });
      }
    });
    core.touches += 1;
  },
};

export function raiseGap(tx: Tx, { id, name }: Destination, cause: string): Promise<void> {
  const summary = `The feed ${name} has a gap: ${cause}.`;
  return raiseAlert(tx, { key: `feed_gap:${id}`, kind: "feed_gap", severity: "error", summary, path: PATH });
}

/** Retention is a promise too, so it waits for no feed. `erased` is the last entry whose content it has just erased. */
export async function noteExpiredContent(tx: Tx, erased: number): Promise<void> {
  for (const feed of await tx.db.destination.findMany({ where: { withContent: true, sentUpTo: { lt: erased } } }))
    await raiseGap(tx, feed, `retention erased content that it had not sent, after entry ${feed.sentUpTo}`);
}
