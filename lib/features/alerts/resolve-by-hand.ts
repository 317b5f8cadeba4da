import type { Db } from "@/lib/base/db/types";
import { conflict, notFound } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { subjectOfKey } from "./alert";

/** A note on the alert of one run's halt or review is filed under that run, so that erasing the run can take it. */
async function runOf(db: Db, key: string) {
  const query = { where: { id: subjectOfKey(key) }, select: { runId: true } };
  const { runId } = (await db.halt.findUnique(query)) ?? (await db.review.findUnique(query)) ?? {};
  const run = runId ? await db.run.findUnique({ where: { id: runId } }) : null;
  return run && { agent: run.agent, run: run.name, runId: run.id };
}

/** Ends the page. It changes nothing about the cause: a halt stays in force. */
export function resolveByHand(store: Store, actor: Actor, id: string, reason: string) {
  return store.writer.write(async (tx) => {
    const alert = await tx.db.alert.findUnique({ where: { id } });
    if (!alert) throw notFound("alert", id);
    if (alert.resolvedAt !== null) throw conflict("alert_resolved", "This alert is already resolved.");
    const facts = { id, kind: alert.kind, raisedSeq: alert.raisedSeq };
    const subject = await runOf(tx.db, alert.key);
    const { seq } = tx.append({ kind: "alert.resolved", actor, ...subject, facts }, { content: { reason } });
    await tx.db.alert.update({ where: { id }, data: { resolvedAt: tx.now, resolvedBy: actor, pending: true } });
    return { id, seq };
  });
}
