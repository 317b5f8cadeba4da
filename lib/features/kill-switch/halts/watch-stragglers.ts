import type { Db } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { SECOND_MS } from "@/lib/base/time";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import { describeWithLabels } from "@/lib/features/kill-switch/instances/labels";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { alertKeys, receiptPath } from "./alerts";
import type { ReceiptInstance } from "./answers";
import type { HaltInForce } from "./halts";
import { haltsView } from "./in-force";
import { progressOf } from "./receipt";
import { describeScope, tagOf } from "./scope";
import { haltsInDoubt } from "./store";

/** The default lease: by then even an instance that heard nothing should have stopped. */
const EXPECTED_STOP_MS = 10 * SECOND_MS;
/** Past this, receipts that may have nothing new to say take turns. */
const MAX_RECEIPTS_PER_SECOND = 25;
const MAX_STRAGGLERS_IN_ALERT = 5;
/** So that the count of the rest is not cut from the summary. */
const MAX_NAMES_LENGTH = 600;

function nameSome(stragglers: ReceiptInstance[]): string {
  const names = stragglers.slice(0, MAX_STRAGGLERS_IN_ALERT).map(describeWithLabels);
  while (names.length > 1 && names.join(", ").length > MAX_NAMES_LENGTH) names.pop();
  const more = stragglers.length - names.length;
  return names.join(", ").slice(0, MAX_NAMES_LENGTH) + (more > 0 ? ` and ${more} more` : "");
}

/** The stragglers, but only if the alert does not already say whether there are any. */
async function newsOf(db: Db, haltId: string, now: number): Promise<ReceiptInstance[] | undefined> {
  const halt = await db.halt.findUnique({ where: { id: haltId } });
  if (halt?.releasedAt !== null) return undefined;
  const { stragglers } = await progressOf(db, halt);
  const overdue = stragglers.filter(({ joinedAt = halt.at }) => now - joinedAt >= EXPECTED_STOP_MS);
  return overdue.length > 0 === (halt.overdueAt !== null) ? undefined : overdue;
}

async function updateAlert(tx: Tx, { id, scope }: HaltInForce): Promise<void> {
  const stragglers = await newsOf(tx.db, id, tx.now);
  if (!stragglers) return;
  const { length: count } = stragglers;
  tx.append({ kind: count > 0 ? "halt.overdue" : "halt.confirmed", actor: "system:scheduler", facts: { id, count } });
  await tx.db.halt.update({ where: { id }, data: { overdueAt: count > 0 ? tx.now : null } });
  if (count === 0) return resolveAlert(tx, alertKeys.notStopped(id));
  await raiseAlert(tx, {
    key: alertKeys.notStopped(id),
    kind: "instance_not_stopped",
    severity: "critical",
    summary: `Not known to have stopped after the halt of ${describeScope(scope)}: ${nameSome(stragglers)}`,
    path: receiptPath(id),
    agents: [...new Set(stragglers.map(({ agent }) => agent))],
    tag: tagOf(scope),
  });
}

/** A drill has a deadline and an alert of its own. */
export async function watchStragglers({ db, writer, now }: Store): Promise<void> {
  const halts = await writer.view(haltsView);
  if (halts.all.length === 0) return;
  const inDoubt = await haltsInDoubt(db, now() - EXPECTED_STOP_MS);
  const turns = inBatchesOf(
    MAX_RECEIPTS_PER_SECOND,
    inDoubt.filter(({ waits }) => !waits),
  );
  const turn = turns[Math.floor(now() / SECOND_MS) % turns.length] ?? [];
  for (const { id } of [...inDoubt.filter(({ waits }) => waits), ...turn]) {
    const halt = halts.byId.get(id);
    if (halt && (await newsOf(db, id, now()))) await writer.write((tx) => updateAlert(tx, halt));
  }
}
