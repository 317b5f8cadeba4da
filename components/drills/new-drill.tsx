"use client";
import { useRouter } from "next/navigation";
import { createSchedule, startDrill } from "@/app/(dashboard)/drills/actions";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Input, optionsOf, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { formatDuration } from "@/components/ui/format";
import { timeZones } from "@/components/ui/time-zones";
import { keyOf } from "@/lib/base/answer-fields";
import { MINUTE_MS } from "@/lib/base/time";
import { DEFAULT_REMINDER_MINUTES, EVERY_LABELS } from "@/lib/features/kill-switch/drills/vocabulary";
import { drillPath } from "./drill-state";
import { PlanFields, planOf } from "./plan-fields";

export function RunDrillNow() {
  const router = useRouter();
  return (
    <FormDialog
      needs="oncall"
      trigger="Run a drill now"
      submitLabel="Start the drill"
      variant="stop"
      submit={(values) => startDrill(planOf(values))}
      onDone={({ id }) => router.push(drillPath(id))}
    >
      <p>A drill is a real halt. Agents in scope stop their work, and carry on when it is released.</p>
      <PlanFields offerRun />
    </FormDialog>
  );
}

const [TUESDAY, MONTHS_IN_QUARTER] = [2, 3];

/** The second Tuesday of next quarter, at ten: a time when people are at work. */
function nextQuarter(now: Date): string {
  const month = now.getMonth() - (now.getMonth() % MONTHS_IN_QUARTER) + MONTHS_IN_QUARTER;
  const day = new Date(Date.UTC(now.getFullYear(), month, 8));
  while (day.getUTCDay() !== TUESDAY) day.setUTCDate(day.getUTCDate() + 1);
  return `${day.toISOString().slice(0, 10)}T10:00`;
}

function TimingFields() {
  return (
    <>
      <Input
        label="First drill"
        name="firstAt"
        type="datetime-local"
        defaultValue={nextQuarter(new Date())}
        required
        hint="Later drills keep its time on the local clock."
      />
      <Select label="Time zone" name="timeZone" options={timeZones()} />
      <Select label="Repeats" name="every" options={optionsOf(EVERY_LABELS)} />
      <fieldset>
        <legend className="font-medium">Reminders before</legend>
        <div className="flex flex-wrap gap-x-4">
          {DEFAULT_REMINDER_MINUTES.map((minutes) => (
            <Checkbox
              key={minutes}
              name="remind"
              value={minutes}
              defaultChecked
              label={formatDuration(minutes * MINUTE_MS)}
            />
          ))}
        </div>
      </fieldset>
    </>
  );
}

function schedule(values: Values) {
  const { text, optional, all, choice } = values;
  const timing = {
    firstAt: text("firstAt"),
    timeZone: text("timeZone"),
    every: choice("every", keyOf(EVERY_LABELS).options),
  };
  return createSchedule({
    ...planOf(values),
    ...timing,
    name: optional("name"),
    remindMinutesBefore: all("remind").map(Number),
  });
}

export function NewSchedule() {
  return (
    <FormDialog
      wide
      needs="oncall"
      trigger="Schedule drills"
      triggerVariant="primary"
      submitLabel="Schedule"
      submit={schedule}
    >
      <div className="grid gap-x-6 gap-y-3 md:grid-cols-2">
        <div className="flex min-w-0 flex-col gap-3">
          <Input label="Name" name="name" placeholder="Fire drill" autoComplete="off" />
          <PlanFields />
        </div>
        <div className="flex min-w-0 flex-col gap-3">
          <TimingFields />
        </div>
      </div>
    </FormDialog>
  );
}
