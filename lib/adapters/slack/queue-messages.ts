// Follows the review queue, and gives each new hold or flag its message. A step pays nothing for this.
import { readOrCreateSetting, readSetting, writeSetting } from "@/lib/base/db/settings";
import type { Db, Review } from "@/lib/base/db/types";
import type { Core } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Tx } from "@/lib/ledger/transaction";
import { DEFAULT_HOLD_ALERT_AFTER_MS } from "@/lib/rules/policy/review-settings";
import { FLAGS_WINDOW_MS } from "./flags-message";
import { listChannels, type Routing, takes } from "./routing";

/** The position in the ledger up to which reviews have their messages. */
const CURSOR = "slack-queued-up-to";
/** Steps wait while a pass holds the ledger's head. */
const MAX_ENTRIES_PER_PASS = 500;

/** Not ballots, which their voters decide. */
const HOLDS = { state: "open", kind: "hold", veto: null };
const FLAGS = { state: "open", kind: "flag" };

export const messageId = (channel: string, subject: string): string => `${channel} ${subject}`;

async function queueHolds(tx: Tx, channel: Routing, reviews: Review[]): Promise<void> {
  const roster = await tx.view(rosterView);
  const rows = reviews
    .filter((review) => review.kind === "hold" && takes(channel, roster, review))
    .map(({ id, at, agent }) => {
      const dueAt = at + (roster.get(agent)?.policy.holdAlertAfterMs ?? DEFAULT_HOLD_ALERT_AFTER_MS);
      return { id: messageId(channel.id, id), kind: "hold", subject: id, channel: channel.id, at, dueAt };
    });
  if (rows.length === 0) return;
  const queued = await tx.db.slackMessage.findMany({ where: { id: { in: rows.map(({ id }) => id) } } });
  await tx.db.slackMessage.createMany({ data: rows.filter((row) => !queued.some(({ id }) => id === row.id)) });
}

async function queueFlags(tx: Tx, channel: Routing, reviews: Review[]): Promise<void> {
  const [roster, since] = [await tx.view(rosterView), tx.now - FLAGS_WINDOW_MS];
  const flags = reviews.filter(
    (review) =>
      review.kind === "flag" && review.at > since && review.mutedUntil <= tx.now && takes(channel, roster, review),
  );
  if (flags.length === 0) return;
  const own = { channel: channel.id, kind: "flags" };
  const latest = await tx.db.slackMessage.findFirst({ where: own, orderBy: { at: "desc" } });
  const first = flags.find(({ at }) => !latest || at >= latest.at + FLAGS_WINDOW_MS);
  if (!first) return;
  const [subject, { at }] = [String(first.seq), first];
  await tx.db.slackMessage.create({ data: { id: messageId(channel.id, subject), ...own, subject, at, dueAt: at } });
}

/** A channel that is new or changed gets the latest of the holds that wait already. */
export async function queueWaitingHolds(tx: Tx, channel: Routing): Promise<void> {
  await readOrCreateSetting(tx.db, CURSOR, String(tx.nextSeq - 1));
  const holds = await tx.db.review.findMany({ where: HOLDS, orderBy: { seq: "desc" }, take: MAX_ENTRIES_PER_PASS });
  await queueHolds(tx, channel, holds);
}

async function firstUnqueued(db: Db): Promise<number | undefined> {
  const cursor = await readSetting(db, CURSOR);
  if (cursor === undefined) return undefined;
  const where = { state: "open", seq: { gt: Number(cursor) } };
  return (await db.review.findFirst({ where, orderBy: { seq: "asc" }, select: { seq: true } }))?.seq;
}

/** With the last channel gone, nothing follows the queue. */
export async function stopQueueingIfUnused({ db }: Tx): Promise<void> {
  if ((await db.slackChannel.count()) === 0) await writeSetting(db, CURSOR, undefined);
}

/** Says whether it has caught up. */
async function queuePass(tx: Tx): Promise<boolean> {
  const from = await firstUnqueued(tx.db);
  if (from === undefined) return true;
  const upTo = Math.min(from + MAX_ENTRIES_PER_PASS, tx.nextSeq - 1);
  const where = { state: "open", seq: { gte: from, lte: upTo }, OR: [HOLDS, FLAGS] };
  const reviews = await tx.db.review.findMany({ where, orderBy: { seq: "asc" } });
  for (const channel of await listChannels(tx.db)) {
    await queueHolds(tx, channel, reviews);
    await queueFlags(tx, channel, reviews);
  }
  await writeSetting(tx.db, CURSOR, String(upTo));
  return upTo === tx.nextSeq - 1;
}

export async function queueMessages(core: Core): Promise<void> {
  let isDone = (await firstUnqueued(core.db)) === undefined;
  while (!isDone && !core.stopping.aborted) isDone = await core.writer.write(queuePass);
}
