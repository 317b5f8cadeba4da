// What people wrote when they halted or released a run is that run's text. Rows and alerts repeat it from the ledger.

import type { Db, Prisma } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { eraseSummaries } from "@/lib/features/alerts/erase-summaries";
import type { Scope } from "@/lib/rules/scope";
import { describeScope } from "./scope";

export const ERASED_REASON = "(erased)";

/** The halts stay in force. A release that came after the position `upTo` keeps its reason. */
export async function eraseHaltReasons(db: Db, chosen: Prisma.HaltWhereInput, upTo = Number.MAX_SAFE_INTEGER) {
  const unerased = { not: ERASED_REASON };
  const where = { AND: [chosen, { runId: { not: null }, OR: [{ reason: unerased }, { releaseReason: unerased }] }] };
  const halts = await db.halt.count({ where });
  // An early release has an alert and no reason in the row, so every chosen halt's alerts are looked at.
  const scopes = await db.halt.findMany({
    where: { AND: [chosen, { runId: { not: null } }] },
    select: { scope: true },
  });
  const runs = new Set(scopes.map(({ scope }) => describeScope(fromStored<Scope>(scope))));
  const leads = [...runs].flatMap((run) => [` halted ${run}: `, ` the halt of ${run}: `]);
  await db.halt.updateMany({ where: { ...where, releasedSeq: { lte: upTo } }, data: { releaseReason: ERASED_REASON } });
  await db.halt.updateMany({ where, data: { reason: ERASED_REASON } });
  return { halts, ...(await eraseSummaries(db, leads, ERASED_REASON)) };
}
