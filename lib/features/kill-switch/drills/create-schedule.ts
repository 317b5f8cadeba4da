import { z } from "zod";
import { keyOf } from "@/lib/base/answer-fields";
import { newId } from "@/lib/base/ids";
import { conflict, invalid } from "@/lib/base/problem";
import { DAY_MS, MINUTE_MS } from "@/lib/base/time";
import { resolveScope } from "@/lib/features/kill-switch/halts/start-halt";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { plainNameField } from "@/lib/rules/fields";
import { planSchema } from "./plan";
import { instantOf, localTimeField, timeZoneField } from "./recurrence";
import { decodeSchedule, planOccurrence } from "./schedule";
import { DEFAULT_REMINDER_MINUTES, INTERVALS } from "./vocabulary";

const MAX_SCHEDULES = 100;
const MAX_REMINDERS = 5;
const MAX_REMINDER_MINUTES = (30 * DAY_MS) / MINUTE_MS;

// Strict, because a misspelt field would otherwise stop production at a time that nobody chose.
export const newScheduleSchema = z.strictObject({
  ...planSchema.shape,
  name: plainNameField.default("Fire drill"),
  firstAt: localTimeField,
  timeZone: timeZoneField,
  every: keyOf(INTERVALS).default("quarter"),
  remindMinutesBefore: z
    .array(z.int().min(1).max(MAX_REMINDER_MINUTES))
    .max(MAX_REMINDERS)
    .default(DEFAULT_REMINDER_MINUTES),
});

export function createSchedule(store: Store, actor: Actor, input: z.infer<typeof newScheduleSchema>) {
  const { name, firstAt, timeZone, every, remindMinutesBefore, ...plan } = input;
  return store.writer.write(async (tx) => {
    const dueAt = instantOf(firstAt, timeZone);
    if (dueAt <= tx.now) throw invalid("firstAt", `must be in the future in ${timeZone}`);
    if ((await tx.db.drillSchedule.count({ where: { endedAt: null } })) >= MAX_SCHEDULES)
      throw conflict("too_many_schedules", `There can be at most ${MAX_SCHEDULES} schedules.`);
    await resolveScope(tx, plan.scope);
    const timing = { id: newId("schedule"), firstAt, timeZone, every };
    const facts = { ...timing, ...plan, remindMinutesBefore };
    tx.append({ kind: "drill_schedule.created", actor, facts }, { content: { name } });
    const row = await tx.db.drillSchedule.create({
      data: {
        ...timing,
        name,
        plan: JSON.stringify(plan),
        reminders: JSON.stringify(remindMinutesBefore),
        createdAt: tx.now,
        createdBy: actor,
      },
    });
    return { id: row.id, drillId: await planOccurrence(tx, actor, decodeSchedule(row), 0), dueAt };
  });
}
