import { newId } from "@/lib/common/ids";
import { queryRows } from "@/lib/db/sql";
import type { Db, Delivery, Destination } from "@/lib/db/types";
import type { Tx } from "@/lib/ledger/transaction";
import type { Message } from "./message";
import { POST_TIMEOUT_MS } from "./post";

/** After this long, the core that took a delivery is presumed dead and another may send it. */
export const CLAIM_MS = 3 * POST_TIMEOUT_MS;

export async function queueDelivery(tx: Tx, destination: Destination, message: Message): Promise<Delivery> {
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

/** Only the oldest of each destination and kind may go, so that nothing is resolved before it was raised. */
export function dueDeliveries(db: Db, now: number): Promise<Pick<Delivery, "id" | "destinationId">[]> {
  const oldest = `SELECT MIN("position") FROM "Delivery" WHERE "state" = 'waiting' GROUP BY "destinationId", "kind"`;
  const sql = `SELECT "id", "destinationId" FROM "Delivery" WHERE "position" IN (${oldest}) AND "dueAt" <= ?`;
  return queryRows(db, `${sql} ORDER BY "position"`, now);
}

export function takeDelivery(tx: Tx, { id }: Pick<Delivery, "id">): Promise<Delivery> {
  const data = { attempts: { increment: 1 }, attemptedAt: tx.now, dueAt: tx.now + CLAIM_MS };
  return tx.db.delivery.update({ where: { id }, data });
}
