// What drills tell people, and when they take it back.

import type { NewAlert } from "@/lib/features/alerts/alert";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { extentOf, tagOf } from "@/lib/features/kill-switch/halts/scope";
import type { Tx } from "@/lib/ledger/transaction";
import { agentsNamed, extentNow } from "@/lib/rules/scope";
import type { Drill } from "./answers";
import { drillById } from "./drill";
import { makesUpFor } from "./plan";

const DRILL_ALERT_KINDS = ["drill_due", "drill_page", "drill_overdue", "drill_failed"] as const;
const keyOf = (id: string) => `drill:${id}:`;

/** Each is an alert of its own, so that a second reminder is sent while the first is still open. */
export async function alertAbout(
  tx: Tx,
  { id, scope, haltId }: Drill,
  alert: Pick<NewAlert, "kind" | "severity" | "summary">,
) {
  const roster = await tx.view(rosterView);
  const halt = haltId === null ? null : await tx.db.halt.findUnique({ where: { id: haltId } });
  const agents = agentsNamed(halt ? extentOf(halt) : extentNow(scope, roster));
  await raiseAlert(tx, {
    ...alert,
    key: `${keyOf(id)}${tx.nextSeq}`,
    path: `/drills/${id}`,
    agents,
    tag: tagOf(scope),
  });
}

const openAlerts = (tx: Tx, prefix: string) =>
  tx.db.alert.findMany({
    where: { resolvedAt: null, kind: { in: [...DRILL_ALERT_KINDS] }, key: { startsWith: prefix } },
  });

export async function resolveAlertsAbout(tx: Tx, id: string): Promise<void> {
  for (const { key } of await openAlerts(tx, keyOf(id))) await resolveAlert(tx, key);
}

export async function resolveAlertsAnsweredBy(tx: Tx, { scope }: Drill): Promise<void> {
  for (const { key } of await openAlerts(tx, "drill:")) {
    const earlier = await drillById(tx.db, key.split(":")[1] ?? "");
    if (makesUpFor(scope, earlier.scope) && earlier.endedAt !== null) await resolveAlert(tx, key);
  }
}
