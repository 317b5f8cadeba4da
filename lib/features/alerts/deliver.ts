import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery, Destination } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Job } from "@/lib/features/core";
import type { Message } from "./answers";
import { destinationById, noteAttempt } from "./destination";
import type { Attempt } from "./post";
import { takeDelivery } from "./queue";
import { send } from "./send";
import { dueDeliveries } from "./store";

const DELIVER_EVERY_MS = 200;
const RETRY_DELAYS_MS = [SECOND_MS, 5 * SECOND_MS, 15 * SECOND_MS, MINUTE_MS];
const LONGEST_RETRY_DELAY_MS = 2 * MINUTE_MS;
const MAX_RETRY_AFTER_MS = HOUR_MS;
export const GIVE_UP_AFTER_MS = DAY_MS;

export const retryDelayMs = (failures: number): number => RETRY_DELAYS_MS[failures - 1] ?? LONGEST_RETRY_DELAY_MS;

function stateAfter(delivery: Delivery, { outcome, retryAfterMs = 0 }: Attempt, now: number, retry: boolean) {
  if (outcome === "delivered") return { state: "delivered" };
  if (outcome === "refused" || !retry || now - delivery.queuedAt >= GIVE_UP_AFTER_MS) return { state: "failed" };
  const delayMs = retryDelayMs(delivery.attempts);
  const notBefore = now + Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
  return { state: "waiting", dueAt: Math.max(now + delayMs, notBefore), notBefore };
}

/** Sends a delivery that this core has taken, and records what came of it. */
export async function attemptDelivery(core: Core, destination: Destination, delivery: Delivery, { retry = true } = {}) {
  const { id, attempts, message } = delivery;
  const attempt = await send(core, destination, id, fromStored<Message>(message));
  await core.writer.write(async ({ db, now }) => {
    const data = { ...stateAfter(delivery, attempt, now, retry), result: attempt.result };
    await db.delivery.updateMany({ where: { id, attempts, state: "waiting" }, data });
    await noteAttempt(db, destination.id, attempt, now);
  });
  core.touches += 1;
  return attempt;
}

async function deliver(core: Core, id: string): Promise<void> {
  const taken = await core.writer.write(async (tx) => {
    // Another core may have taken it meanwhile.
    const due = await tx.db.delivery.findFirst({ where: { id, state: "waiting", dueAt: { lte: tx.now } } });
    if (!due) return undefined;
    return { destination: await destinationById(tx.db, due.destinationId), delivery: await takeDelivery(tx, due) };
  });
  if (taken) await attemptDelivery(core, taken.destination, taken.delivery);
}

type Due = { destinationId: string; send(): Promise<void> };

/** One request at a time to each destination. It keeps looking while any is in flight, so a slow one holds up no other. */
export async function sendEach(core: Core, lookEveryMs: number, findDue: () => Promise<Due[]>): Promise<void> {
  const inFlight = new Map<string, Promise<unknown>>();
  const errors: unknown[] = [];
  try {
    do {
      for (const { destinationId, send } of await findDue()) {
        if (inFlight.has(destinationId)) continue;
        const sending = send()
          .catch((error) => errors.push(error))
          .finally(() => inFlight.delete(destinationId));
        inFlight.set(destinationId, sending);
      }
      if (inFlight.size > 0) await Promise.race([...inFlight.values(), sleep(lookEveryMs)]);
    } while (inFlight.size > 0 && errors.length === 0 && !core.stopping.aborted);
  } finally {
    await Promise.all(inFlight.values());
  }
  if (errors.length > 0) throw errors[0];
}

export const deliverAlerts: Job = {
  name: "alerts-deliver",
  whenFailing: "Alerts are not being delivered",
  screen: "/alerts/deliveries",
  everyMs: DELIVER_EVERY_MS,
  run: (core) =>
    sendEach(core, DELIVER_EVERY_MS, async () =>
      (await dueDeliveries(core.db, core.now())).map((due) => ({ ...due, send: () => deliver(core, due.id) })),
    ),
};
