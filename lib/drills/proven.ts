import { raiseAlert, resolveAlert } from "@/lib/alerts/raise";
import { DAY_MS, SECOND_MS } from "@/lib/common/time";
import type { Job } from "@/lib/core/core";
import type { Db } from "@/lib/db/types";
import { decodeDrill } from "./drill";

/** The longest quarter. */
export const QUARTER_MS = 92 * DAY_MS;
const KEY = "switch-unproven";

/** When a drill last passed, and whether a later one has failed. */
export async function lastProven(db: Db, now: number) {
  async function latest(state: string) {
    const row = await db.drill.findFirst({ where: { state }, orderBy: { endedAt: "desc" } });
    return row && { ...decodeDrill(row), endedAt: row.endedAt ?? 0 };
  }
  const [passed, failed] = [await latest("passed"), await latest("failed")];
  return {
    passed,
    stale: passed === null || now - passed.endedAt > QUARTER_MS,
    failedSince: failed && failed.endedAt > (passed?.endedAt ?? 0) ? failed : null,
  };
}

/** A team that has never asked for a drill is warned on the Overview, and is not paged. */
async function overdue(db: Db, now: number): Promise<boolean> {
  const { passed, stale } = await lastProven(db, now);
  if (passed) return stale;
  const first = await db.drill.findFirst({ where: { endedAt: { not: null } }, orderBy: { seq: "asc" } });
  return first !== null && now - first.dueAt > QUARTER_MS;
}

async function alertIsWrong(db: Db, now: number): Promise<boolean> {
  const isOverdue = await overdue(db, now);
  // One that a person resolved is not raised again for a quarter.
  const byHand = { resolvedBy: { not: null }, resolvedAt: { gt: now - QUARTER_MS } };
  const where = { key: KEY, OR: isOverdue ? [{ resolvedAt: null }, byHand] : [{ resolvedAt: null }] };
  return isOverdue !== (await db.alert.count({ where })) > 0;
}

export const watchProof: Job = {
  name: "drills-overdue",
  everyMs: SECOND_MS,
  async run(core) {
    if (!(await alertIsWrong(core.db, core.now()))) return;
    await core.writer.write(async (tx) => {
      if (!(await alertIsWrong(tx.db, tx.now))) return;
      if (!(await overdue(tx.db, tx.now))) return resolveAlert(tx, KEY);
      const summary = "No drill has proven the kill switch for more than a quarter.";
      await raiseAlert(tx, { key: KEY, kind: "drill_overdue", severity: "warning", summary, path: "/drills" });
    });
  },
};
