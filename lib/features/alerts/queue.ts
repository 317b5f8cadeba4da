import type { Delivery, Destination } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import type { Tx } from "@/lib/ledger/transaction";
import { laneOf } from "./alert";
import type { Message } from "./answers";
import { POST_TIMEOUT_MS } from "./post";

/** After this long, the core that took a delivery is presumed dead and another may send it. */
export const CLAIM_MS = 3 * POST_TIMEOUT_MS;

/** A new page does not sit out the pause before an older message's next attempt. */
async function hurryLane({ db }: Tx, destinationId: string, kind: string): Promise<void> {
  const where = { state: "waiting", destinationId, kind: { in: [...laneOf(kind)] } };
  const first = await db.delivery.findFirst({ where, orderBy: { position: "asc" } });
  if (first?.notBefore) await db.delivery.update({ where: { id: first.id }, data: { dueAt: first.notBefore } });
}

export async function queueDelivery(tx: Tx, destination: Destination, message: Message): Promise<Delivery> {
  if (message.event === "raised") await hurryLane(tx, destination.id, message.kind);
  const last = await tx.db.delivery.findFirst({ orderBy: { position: "desc" }, select: { position: true } });
  return tx.db.delivery.create({
    data: {
      id: newId("delivery"),
      position: (last?.position ?? 0) + 1,
      destinationId: destination.id,
      destinationName: destination.name,
      kind: message.kind,
      message: JSON.stringify(message),
      state: "waiting",
      queuedAt: tx.now,
      attempts: 0,
      dueAt: tx.now,
    },
  });
}

export function takeDelivery(tx: Tx, { id }: Pick<Delivery, "id">): Promise<Delivery> {
  const data = { attempts: { increment: 1 }, attemptedAt: tx.now, dueAt: tx.now + CLAIM_MS, notBefore: null };
  return tx.db.delivery.update({ where: { id }, data });
}
