import type { Tx } from "@/lib/ledger/transaction";
import type { NewAlert } from "./alert";

/** Part of the caller's transaction, so that an alert exists exactly when its cause does. Call it after appending the cause. */
export async function raiseAlert(tx: Tx, { key, kind, severity, summary, path, agents }: NewAlert): Promise<void> {
  const { count } = await tx.db.alert.updateMany({
    where: { key, resolvedAt: null },
    data: { count: { increment: 1 } },
  });
  if (count > 0) return;
  await tx.db.alert.create({
    data: {
      key,
      raisedSeq: tx.nextSeq - 1,
      kind,
      severity,
      summary,
      path,
      agent: agents?.[0],
      count: 1,
      raisedAt: tx.now,
    },
  });
}

/** Does nothing if no alert with this key is open. */
export async function resolveAlert(tx: Tx, key: string): Promise<void> {
  await tx.db.alert.updateMany({ where: { key, resolvedAt: null }, data: { resolvedAt: tx.now } });
}
