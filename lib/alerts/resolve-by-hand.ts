import { conflict, notFound } from "@/lib/common/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";

/** Ends the page. It changes nothing about the cause: a halt stays in force. */
export function resolveByHand(store: Store, actor: Actor, id: string, reason: string) {
  return store.writer.write(async (tx) => {
    const alert = await tx.db.alert.findUnique({ where: { id } });
    if (!alert) throw notFound("alert", id);
    if (alert.resolvedAt !== null) throw conflict("alert_resolved", "This alert is already resolved.");
    const facts = { id, kind: alert.kind, raisedSeq: alert.raisedSeq };
    const { seq } = tx.append({ kind: "alert.resolved", actor, facts }, { content: { reason } });
    await tx.db.alert.update({ where: { id }, data: { resolvedAt: tx.now, resolvedBy: actor, pending: true } });
    return { id, seq };
  });
}
