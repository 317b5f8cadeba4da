import { queryRows } from "@/lib/db/sql";
import type { Tx } from "@/lib/ledger/transaction";
import { affectedPermits } from "./affected";
import { haltsView } from "./in-force";
import { openReceipt } from "./open-receipt";
import { type Reach, reachOf } from "./reach";
import { findLine, saveLine } from "./receipt-lines";

/**
 * An instance that said `stopped` said nothing about work that the halt did not cover then. That goes for each
 * instance of the agent, and for any other that holds a permit on one of its child runs.
 */
async function voidEarlierAnswers(tx: Tx, haltId: string, agent: string, reach: Reach): Promise<void> {
  const { sql, values } = affectedPermits(reach);
  const newlyCovered = `SELECT "id" FROM "Instance" WHERE "agent" = ?
    UNION SELECT i."id" ${sql} AND p."seq" NOT IN (SELECT "seq" FROM "ReceiptPermit" WHERE "haltId" = ?)`;
  for (const { id } of await queryRows<{ id: string }>(tx.db, newlyCovered, agent, ...values, haltId)) {
    const line = await findLine(tx, haltId, id);
    if (line && line.stoppedAt !== null) saveLine(tx, { ...line, stoppingAt: null, stoppedAt: null });
  }
}

/**
 * A new tag can bring an agent under a halt in force. Call this in the transaction that gives the tag, so that the
 * receipt is never behind the halt, and is ready before any instance can hear of it and answer.
 */
export async function widenReceipts(tx: Tx, agent: string, newTags: string[], seq: number): Promise<void> {
  for (const { id, scope, releasedAgents } of await tx.view(haltsView)) {
    if (scope.kind !== "tag" || !newTags.includes(scope.tag) || releasedAgents.includes(agent)) continue;
    await tx.db.halt.update({ where: { id }, data: { widenedSeq: seq } });
    const reach = await reachOf(tx.db, scope, releasedAgents);
    await voidEarlierAnswers(tx, id, agent, reach);
    await openReceipt(tx, id, reach);
  }
}
