import type { Db, Drill as DrillRow } from "@/lib/base/db/types";
import { DAY_MS, HOUR_MS, SECOND_MS } from "@/lib/base/time";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import { isAlertOpen } from "@/lib/features/alerts/store";
import type { Job } from "@/lib/features/core";
import type { Scope } from "@/lib/rules/scope";
import { decodeDrill } from "./drill";
import { MAX_DEADLINE_MS, MAX_RESPOND_WITHIN_MS, makesUpFor } from "./plan";
import { isUnprovenSince } from "./store";

/** The longest quarter, with time for the clocks to go back and for the next drill to reach its verdict. */
export const QUARTER_MS = 92 * DAY_MS + HOUR_MS + MAX_RESPOND_WITHIN_MS + MAX_DEADLINE_MS;
const MAX_VERDICTS_READ = 500;
const KEY = "switch-unproven";

const decodeEnded = (row: DrillRow) => ({ ...decodeDrill(row), endedAt: row.endedAt ?? 0 });

export async function lastProven(db: Db, now: number) {
  const row = await db.drill.findFirst({ where: { state: "passed" }, orderBy: { endedAt: "desc" } });
  const passed = row && decodeEnded(row);
  return { passed, stale: passed === null || now - passed.endedAt > QUARTER_MS };
}

/** The last quarter's latest failure, unless a later drill passed over the same scope or the whole fleet. */
export async function standingFailure(db: Db, now: number) {
  const rows = await db.drill.findMany({
    where: { state: { in: ["passed", "failed"] }, endedAt: { gt: now - QUARTER_MS } },
    orderBy: { endedAt: "desc" },
    take: MAX_VERDICTS_READ,
  });
  const laterPasses: Scope[] = [];
  for (const drill of rows.map(decodeEnded)) {
    if (drill.state === "passed") laterPasses.push(drill.scope);
    else if (!laterPasses.some((scope) => makesUpFor(scope, drill.scope))) return drill;
  }
  return null;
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
  whenFailing: "An overdue drill raises no alert",
  screen: "/drills",
  everyMs: SECOND_MS,
  async run(core) {
    const mayBeWrong = (await isAlertOpen(core.db, KEY)) || (await isUnprovenSince(core.db, core.now() - QUARTER_MS));
    if (!mayBeWrong || !(await alertIsWrong(core.db, core.now()))) return;
    await core.writer.write(async (tx) => {
      if (!(await alertIsWrong(tx.db, tx.now))) return;
      if (!(await overdue(tx.db, tx.now))) return resolveAlert(tx, KEY);
      const summary = "No drill has proven the kill switch for more than a quarter.";
      await raiseAlert(tx, { key: KEY, kind: "drill_overdue", severity: "warning", summary, path: "/drills" });
    });
  },
};
