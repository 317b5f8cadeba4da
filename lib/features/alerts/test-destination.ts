import { newId } from "@/lib/base/ids";
import type { Core } from "@/lib/features/core";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Message } from "./answers";
import { attemptDelivery } from "./deliver";
import { destinationById } from "./destination";
import { queueDelivery, takeDelivery } from "./queue";
import { sendNext } from "./send-feed";

/** A feed has no room for a message of its own, so it is sent its next entries. The test's entry makes sure of one. */
async function testFeed(core: Core, actor: Actor, id: string) {
  const feed = await core.writer.write((tx) => {
    tx.append({ kind: "destination.tested", actor, facts: { id } });
    return destinationById(tx.db, id);
  });
  const { outcome, result } = await sendNext(core, feed);
  return { delivered: outcome === "delivered", result };
}

/** Sends a test through the outbox and waits for the answer. */
export async function testDestination(core: Core, actor: Actor, id: string) {
  if ((await destinationById(core.db, id)).type === "feed") return testFeed(core, actor, id);
  const page = newId("page");
  const summary = `${actorName(actor)} is testing this destination. Nothing is wrong.`;
  const { destination, message, delivery } = await core.writer.write(async (tx) => {
    const destination = await destinationById(tx.db, id);
    tx.append({ kind: "destination.tested", actor, facts: { id } });
    // At the mildest severity that it takes, so that the test follows the rules that real alerts will.
    const about = { page, key: "test", kind: "test", severity: destination.minSeverity, summary, path: "/alerts" };
    const message: Message = { ...about, event: "raised", alerts: 1, at: tx.now };
    return { destination, message, delivery: await takeDelivery(tx, await queueDelivery(tx, destination, message)) };
  });
  const { outcome, result } = await attemptDelivery(core, destination, delivery, { retry: false });
  const delivered = outcome === "delivered";
  if (delivered && destination.type === "pagerduty")
    await core.writer.write((tx) => queueDelivery(tx, destination, { ...message, event: "resolved" }));
  return { delivered, result };
}
