import { rosterView } from "@/lib/agents/roster";
import type { Core, Service } from "@/lib/core/core";
import { queryRows } from "@/lib/db/sql";
import type { Tx } from "@/lib/ledger/transaction";
import { affectedPermits } from "./affected";
import { haltsView } from "./in-force";
import { openReceipt } from "./open-receipt";
import { type Reach, reachOf } from "./reach";
import { findLine, saveLine } from "./receipt-lines";

const lastSeen: Service<{ tags?: string }> = { create: () => ({}) };

/** An instance that said `stopped` said nothing about work that the halt did not cover then. */
async function voidEarlierAnswers(tx: Tx, haltId: string, reach: Reach): Promise<void> {
  const { sql, values } = affectedPermits(reach);
  const unlisted = `SELECT DISTINCT i."id" ${sql} AND p."seq" NOT IN (SELECT "seq" FROM "ReceiptPermit" WHERE "haltId" = ?)`;
  for (const { id } of await queryRows<{ id: string }>(tx.db, unlisted, ...values, haltId)) {
    const line = await findLine(tx, haltId, id);
    if (line && line.stoppedAt !== null) saveLine(tx, { ...line, stoppingAt: null, stoppedAt: null });
  }
}

/** Tagging an agent can bring it under a halt in force, and its instances must then be accounted for too. */
export async function widenReceipts(core: Core): Promise<void> {
  const { writer } = core;
  if (!(await writer.view(haltsView)).some(({ scope }) => scope.kind === "tag")) return;
  const tags = JSON.stringify([...(await writer.view(rosterView)).values()].map(({ name, tags }) => [name, tags]));
  if (core.service(lastSeen).tags === tags) return;
  await writer.write(async (tx) => {
    for (const { id, scope, releasedAgents } of await tx.view(haltsView)) {
      if (scope.kind !== "tag") continue;
      const reach = await reachOf(tx.db, scope, releasedAgents);
      await voidEarlierAnswers(tx, id, reach);
      await openReceipt(tx, id, reach);
    }
  });
  core.service(lastSeen).tags = tags;
}
