import { queryRows } from "@/lib/base/db/sql";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Tx } from "@/lib/ledger/transaction";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { affectedInstances, affectedPermits, type Selection } from "./affected";
import type { Reach } from "./reach";

async function markUninterruptible(tx: Tx, haltId: string, { sql, values }: Selection): Promise<void> {
  const roster = await tx.view(rosterView);
  const used = await queryRows<{ agent: string; tool: string }>(
    tx.db,
    `SELECT DISTINCT p."agent", p."tool" ${sql}`,
    ...values,
  );
  for (const { agent, tool } of used) {
    if (toolPolicy(roster.get(agent)?.policy ?? {}, tool)?.interruptible !== false) continue;
    const update = `UPDATE "ReceiptPermit" SET "interruptible" = 0 WHERE "haltId" = ?
      AND "seq" IN (SELECT "seq" FROM "Permit" WHERE "agent" = ? AND "tool" = ?)`;
    await tx.db.$statements.change(update, [haltId, agent, tool]);
  }
}

/**
 * Puts the instances and open permits that a halt covers on its receipt, and keeps what is there already.
 * The rows never leave the database, because agents are waiting to be told.
 */
export async function openReceipt(tx: Tx, haltId: string, reach: Reach): Promise<void> {
  const [instances, permits] = [await affectedInstances(tx.db, reach, tx.now), affectedPermits(reach)];
  await tx.db.$statements.change(
    `INSERT INTO "ReceiptLine" ("haltId", "instanceId") SELECT CAST(? AS TEXT), i."id" ${instances.sql} ON CONFLICT DO NOTHING`,
    [haltId, ...instances.values],
  );
  await tx.db.$statements.change(
    `INSERT INTO "ReceiptPermit" ("haltId", "seq", "at", "instanceId", "runId", "step", "tool", "interruptible")
     SELECT CAST(? AS TEXT), p."seq", p."at", i."id", p."runId", p."step", p."tool", 1 ${permits.sql}
     ON CONFLICT ("haltId", "seq") DO UPDATE SET "instanceId" = excluded."instanceId"`,
    [haltId, ...permits.values],
  );
  await markUninterruptible(tx, haltId, permits);
}
