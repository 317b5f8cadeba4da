import { z } from "zod";
import { conflict, invalid } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { resolveAlertsAbout } from "./alerts";
import type { Drill } from "./answers";
import { drillIn, record } from "./drill";
import { instantOf, inZone, localTimeField, occurrenceAt } from "./recurrence";
import { nextReminder, planNext, scheduleById } from "./schedule";

/** `until` is on the clocks of the schedule's time zone. */
export const postponementSchema = z.object({ until: localTimeField, reason: noteField });

export async function appendPostponement(
  tx: Tx,
  actor: Actor,
  { id, dueAt: from }: Drill,
  times: Pick<Drill, "dueAt" | "remindAt">,
  reason: string,
) {
  await resolveAlertsAbout(tx, id);
  const [facts, change] = [
    { id, from, dueAt: times.dueAt },
    { ...times, postponed: { increment: 1 } },
  ];
  return record(tx, { kind: "drill.postponed", actor, facts }, { content: { reason }, change });
}

export function postponeDrill(store: Store, actor: Actor, id: string, input: z.infer<typeof postponementSchema>) {
  return store.writer.write(async (tx) => {
    const drill = await drillIn(tx.db, id, ["scheduled"], "postponed");
    const schedule = await scheduleById(tx.db, drill.scheduleId);
    const { timeZone } = schedule;
    const [dueAt, nextAt] = [instantOf(input.until, timeZone), occurrenceAt(schedule, (drill.occurrence ?? 0) + 1)];
    const earliest = Math.max(drill.dueAt, tx.now);
    if (dueAt <= earliest) throw invalid("until", `must be after ${inZone(earliest, timeZone)}`);
    if (nextAt !== undefined && dueAt >= nextAt)
      throw invalid("until", `must be before the next drill, on ${inZone(nextAt, timeZone)}. Skip this one instead.`);
    return appendPostponement(tx, actor, drill, { dueAt, remindAt: nextReminder(schedule, dueAt) }, input.reason);
  });
}

async function appendSkip(tx: Tx, actor: Actor, id: string, reason: string) {
  await resolveAlertsAbout(tx, id);
  const change = { state: "skipped", endedAt: tx.now, remindAt: null } as const;
  return record(tx, { kind: "drill.skipped", actor, facts: { id } }, { content: { reason }, change });
}

export function skipDrill(store: Store, actor: Actor, id: string, reason: string) {
  return store.writer.write(async (tx) => {
    const drill = await drillIn(tx.db, id, ["scheduled"], "skipped");
    const skipped = await appendSkip(tx, actor, id, reason);
    await planNext(tx, drill);
    return skipped;
  });
}

export function endSchedule(store: Store, actor: Actor, id: string, reason: string) {
  return store.writer.write(async (tx) => {
    if ((await scheduleById(tx.db, id)).endedAt !== null)
      throw conflict("schedule_ended", "This schedule has already ended.");
    const { seq } = tx.append({ kind: "drill_schedule.ended", actor, facts: { id } }, { content: { reason } });
    await tx.db.drillSchedule.update({ where: { id }, data: { endedAt: tx.now } });
    const waiting = await tx.db.drill.findFirst({ where: { scheduleId: id, state: "scheduled" } });
    if (waiting) await appendSkip(tx, actor, waiting.id, reason);
    return { id, seq };
  });
}
