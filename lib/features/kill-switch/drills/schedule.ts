import type { Db, DrillSchedule } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import type { Drill } from "./answers";
import { DRILL_RUNNER, record } from "./drill";
import type { Plan } from "./plan";
import { occurrenceAt } from "./recurrence";
import { createDrill } from "./start-drill";
import type { Every } from "./vocabulary";

export type Schedule = ReturnType<typeof decodeSchedule>;

export const decodeSchedule = ({ plan, reminders, every, ...row }: DrillSchedule) => ({
  ...row,
  every: every as Every,
  plan: fromStored<Plan>(plan),
  remindMinutesBefore: fromStored<number[]>(reminders),
});

export async function scheduleById(db: Db, id: string | null): Promise<Schedule> {
  const row = await db.drillSchedule.findUnique({ where: { id: id ?? "" } });
  if (!row) throw notFound("schedule", id ?? "");
  return decodeSchedule(row);
}

/** The first reminder that is later than `after`. */
export function nextReminder({ remindMinutesBefore }: Schedule, dueAt: number, after = 0): number | null {
  const times = remindMinutesBefore.map((minutes) => dueAt - minutes * MINUTE_MS).filter((at) => at > after);
  return times.length > 0 ? Math.min(...times) : null;
}

/** A schedule has one drill waiting at a time. Returns its id, or nothing when the schedule has run out. */
export async function planOccurrence(tx: Tx, actor: Actor, schedule: Schedule, occurrence: number, after = 0) {
  const { id: scheduleId, plan } = schedule;
  const dueAt = occurrenceAt(schedule, occurrence);
  if (dueAt === undefined) {
    await tx.db.drillSchedule.update({ where: { id: scheduleId }, data: { endedAt: tx.now } });
    return undefined;
  }
  const remindAt = nextReminder(schedule, dueAt, after);
  const { id } = await createDrill(tx, plan, { scheduleId, occurrence, dueAt, remindAt });
  await record(tx, { kind: "drill.scheduled", actor, facts: { id, scheduleId, dueAt, ...plan } });
  return id;
}

export async function planNext(tx: Tx, { scheduleId, occurrence }: Drill): Promise<void> {
  await planOccurrence(tx, DRILL_RUNNER, await scheduleById(tx.db, scheduleId), (occurrence ?? 0) + 1, tx.now);
}
