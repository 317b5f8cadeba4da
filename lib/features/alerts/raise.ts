import { newId } from "@/lib/base/ids";
import type { Tx } from "@/lib/ledger/transaction";
import { isNotice, type NewAlert } from "./alert";

const MAX_SUMMARY_LENGTH = 900;

/** A summary may quote an agent, and text that the store refused would fail the caller's transaction. */
export function storable(summary: string): string {
  const short = summary.length > MAX_SUMMARY_LENGTH ? `${summary.slice(0, MAX_SUMMARY_LENGTH - 1)}…` : summary;
  return short.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, " ").toWellFormed();
}

/** Part of the caller's transaction, so that an alert exists exactly when its cause does. Call it after appending the cause. */
export async function raiseAlert(tx: Tx, alert: NewAlert): Promise<void> {
  const { key, kind, severity, summary, path, agents, tag } = alert;
  const { count } = await tx.db.alert.updateMany({
    where: { key, resolvedAt: null },
    data: { count: { increment: 1 } },
  });
  if (count > 0) return;
  await tx.db.alert.create({
    data: {
      id: newId("alert"),
      key,
      raisedSeq: tx.nextSeq - 1,
      kind,
      severity,
      summary: storable(summary),
      path,
      agents: agents?.length ? JSON.stringify([...new Set(agents)]) : null,
      tag,
      count: 1,
      raisedAt: tx.now,
      resolvedAt: isNotice(kind) ? tx.now : null,
      pending: true,
    },
  });
}

/** Does nothing if no alert with this key is open. */
export async function resolveAlert(tx: Tx, key: string): Promise<void> {
  await tx.db.alert.updateMany({ where: { key, resolvedAt: null }, data: { resolvedAt: tx.now, pending: true } });
}
