import { MINUTE_MS } from "@/lib/base/time";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { Tx } from "@/lib/ledger/transaction";
import { agentsIn, type Scope } from "@/lib/rules/scope";
import { alertAbout, resolveAlertsAbout } from "./alerts";
import type { Drill } from "./answers";
import { DRILL_RUNNER, record } from "./drill";
import { type Obstacle, obstacleTo } from "./obstacles";
import { inZone, occurrenceAt, weekAfter } from "./recurrence";
import { appendPostponement } from "./reschedule";
import { nextReminder, planNext, scheduleById } from "./schedule";
import { begin } from "./start-drill";
import { CAUSES, type Cause } from "./vocabulary";

async function hasNoAgent(tx: Tx, scope: Scope): Promise<boolean> {
  const roster = await tx.view(rosterView);
  return agentsIn(scope, roster).every((name) => roster.get(name)?.retired);
}

/** Long enough for a restart. Any later, a drill would be a surprise. */
const START_WITHIN_MS = MINUTE_MS;
export const MAX_POSTPONEMENTS = 3;

export async function remind(tx: Tx, drill: Drill): Promise<void> {
  const { id, dueAt, scope } = drill;
  const schedule = await scheduleById(tx.db, drill.scheduleId);
  const change = { remindAt: nextReminder(schedule, dueAt, tx.now) };
  await record(tx, { kind: "drill.reminded", actor: DRILL_RUNNER, facts: { id, dueAt } }, { change });
  await alertAbout(tx, drill, {
    kind: "drill_due",
    severity: "info",
    summary: `${schedule.name} will halt ${describeScope(scope)} on ${inZone(dueAt, schedule.timeZone)}. It can be postponed or skipped until then.`,
  });
}

async function miss(tx: Tx, drill: Drill, cause: Cause): Promise<void> {
  const change = { state: "missed", cause, endedAt: tx.now, remindAt: null } as const;
  const facts = { id: drill.id, cause, dueAt: drill.dueAt };
  await record(tx, { kind: "drill.missed", actor: DRILL_RUNNER, facts }, { change });
  await resolveAlertsAbout(tx, drill.id);
  await alertAbout(tx, drill, {
    kind: "drill_overdue",
    severity: "warning",
    summary: `The drill over ${describeScope(drill.scope)} was missed and will not fire. ${CAUSES[cause]}`,
  });
}

/**
 * It waits for the same weekday and local time, which people chose. Firing as soon as a halt is released would stop
 * agents that had just been resumed. False if it cannot wait.
 */
async function waitAWeek(tx: Tx, drill: Drill, obstacle: Obstacle): Promise<boolean> {
  const schedule = await scheduleById(tx.db, drill.scheduleId);
  const dueAt = weekAfter(drill.dueAt, schedule.timeZone);
  const nextAt = occurrenceAt(schedule, (drill.occurrence ?? 0) + 1) ?? Number.POSITIVE_INFINITY;
  if (drill.postponed >= MAX_POSTPONEMENTS || dueAt >= nextAt || dueAt <= tx.now) return false;
  const remindAt = nextReminder(schedule, dueAt, tx.now);
  await appendPostponement(tx, DRILL_RUNNER, drill, { dueAt, remindAt }, CAUSES[obstacle]);
  await alertAbout(tx, drill, {
    kind: "drill_due",
    severity: "warning",
    summary: `${schedule.name} could not start. ${CAUSES[obstacle]} It will halt ${describeScope(drill.scope)} on ${inZone(dueAt, schedule.timeZone)} instead.`,
  });
  return true;
}

/** Begins a scheduled drill whose time has come, postpones it or marks it missed, and plans the one after it. */
export async function comeDue(tx: Tx, drill: Drill): Promise<void> {
  const late = tx.now > drill.dueAt + START_WITHIN_MS;
  const obstacle = await obstacleTo(tx, drill);
  // Two schedules may name the same minute, and most drills are over in seconds.
  if (obstacle === "other_drill" && !late) return;
  if (obstacle && (await waitAWeek(tx, drill, obstacle))) return;
  if (obstacle || late) await miss(tx, drill, obstacle ?? "downtime");
  else if (await hasNoAgent(tx, drill.scope)) await miss(tx, drill, "scope_gone");
  else await begin(tx, DRILL_RUNNER, drill);
  await planNext(tx, drill);
}
