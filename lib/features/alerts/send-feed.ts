// A feed's position moves only after its receiver has taken the entries, and only from where they began. So whatever
// dies, and however many cores send, no entry is passed over, and none is first sent before an earlier one has arrived.
import type { Db, Destination } from "@/lib/base/db/types";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core, Job } from "@/lib/features/core";
import { resultOfRead } from "@/lib/features/reader/reader";
import { firstPage } from "@/lib/ledger/pages";
import { retryDelayMs, sendEach } from "./deliver";
import { noteAttempt } from "./destination";
import bodies from "./feed-body.worker";
import { raiseGap } from "./feed-lag";
import { rejectedIn } from "./feed-otlp";
import type { Attempt } from "./post";
import { CLAIM_MS } from "./queue";
import { sendBytes } from "./send";
import { dueFeeds, MAX_REQUEST_BYTES, sizesAfter } from "./store";

const SEND_EVERY_MS = 500;
const MAX_PAUSE_MS = 5 * MINUTE_MS;
/** A read on the reader's thread opens a connection, which costs more than this much work. */
const MAX_BYTES_IN_PLACE = 64 * 1024;

async function nextRequest(core: Core, { id, format, withContent, sentUpTo }: Destination) {
  const terms = { after: sentUpTo ?? 0, format: format ?? "", withContent: withContent === true };
  const sizes = await sizesAfter(core.db, terms.after, terms.withContent);
  const upTo = firstPage(sizes, MAX_REQUEST_BYTES).at(-1);
  if (upTo === undefined) return undefined;
  const read = bodies.of("body", { ...terms, upTo, now: core.now() });
  const isSmall = sizes.reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_BYTES_IN_PLACE;
  return { after: terms.after, upTo, body: await (isSmall ? read.inPlace(core) : resultOfRead(core, id, read)) };
}

/** Sends the next entries, and records what came of it. */
export async function sendNext(core: Core, feed: Destination): Promise<Attempt> {
  const request = await nextRequest(core, feed);
  if (!request) return { outcome: "delivered", result: "It has every entry" };
  const { after, upTo, body } = request;
  const attempt = await sendBytes(core, feed, body);
  const isTaken = attempt.outcome === "delivered";
  const rejected = feed.format === "otlp" && attempt.answer ? rejectedIn(attempt.answer) : 0;
  const pauseMs = Math.min(Math.max(retryDelayMs(feed.failures + 1), attempt.retryAfterMs ?? 0), MAX_PAUSE_MS);
  await core.writer.write(async (tx) => {
    const data = isTaken ? { sentUpTo: upTo, sendAt: 0 } : { sendAt: tx.now + pauseMs };
    const { count } = await tx.db.destination.updateMany({ where: { id: feed.id, sentUpTo: after }, data });
    if (count === 0) return;
    // Nothing is given up, so a refusal is one more failure.
    await noteAttempt(tx.db, feed.id, isTaken ? attempt : { ...attempt, outcome: "retry" }, tx.now);
    // OTLP forbids sending those again.
    if (rejected > 0)
      await raiseGap(tx, feed, `its receiver rejected ${rejected} of the entries ${after + 1} to ${upTo}`);
  });
  core.touches += 1;
  return attempt;
}

const dueAmong = (db: Db, size: number, now: number) => dueFeeds(db, size, now, now + MAX_PAUSE_MS);

/** Up to where the ledger stands now. What comes meanwhile gathers until the next turn. */
async function catchUp(core: Core, id: string): Promise<void> {
  const goal = core.writer.size;
  while (!core.stopping.aborted && (await dueAmong(core.db, goal, core.now())).includes(id)) {
    const feed = await core.writer.write(async ({ db, now }) => {
      // Another core may have taken it meanwhile.
      if (!(await dueAmong(db, goal, now)).includes(id)) return undefined;
      return db.destination.update({ where: { id }, data: { sendAt: now + CLAIM_MS } });
    });
    if (feed) await sendNext(core, feed);
  }
}

export const sendFeeds: Job = {
  name: "alerts-feeds",
  whenFailing: "Feeds are not being sent",
  screen: "/alerts/destinations",
  everyMs: SEND_EVERY_MS,
  run: (core) =>
    sendEach(core, SEND_EVERY_MS, async () => {
      const due = await dueAmong(core.db, core.writer.size, core.now());
      return due.map((id) => ({ destinationId: id, send: () => catchUp(core, id) }));
    }),
};
