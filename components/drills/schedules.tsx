"use client";
import { useState } from "react";
import { endSchedule } from "@/app/(dashboard)/drills/actions";
import { UnusedTags } from "@/components/agents/tags-field";
import { useRoute } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyBlock } from "@/components/ui/copy";
import { Dialog, RemoveDialog } from "@/components/ui/dialog";
import { ReasonField } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { Empty } from "@/components/ui/notice";
import { TableCard } from "@/components/ui/table";
import { Prose } from "@/components/ui/text";
import type { ListedSchedule } from "@/lib/features/kill-switch/drills/answers";
import { EVERY_LABELS } from "@/lib/features/kill-switch/drills/vocabulary";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { drillPath } from "./drill-state";
import { MODE_LABELS } from "./plan-fields";
import { Reschedule } from "./reschedule";

function CalendarFeed() {
  const [open, setOpen] = useState(false);
  const { data, error } = useRoute("GET /v1/drill-schedules", open ? {} : null);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Calendar feed
      </Button>
      {open && (
        <Dialog title="Calendar feed" onClose={() => setOpen(false)}>
          <p className="mb-3">
            Subscribe to this address in your calendar. It is your own, and shows whoever has it when drills are due.
          </p>
          {data ? (
            <CopyBlock label="Calendar address" text={data.calendarUrl} />
          ) : (
            <p className="text-muted">{error?.message ?? "Loading."}</p>
          )}
        </Dialog>
      )}
    </>
  );
}

function Actions({ id, name, plan, timeZone, next }: ListedSchedule) {
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <Reschedule small id={next.id} scope={plan.scope} timeZone={timeZone} />
      <RemoveDialog
        needs="oncall"
        over={plan.scope}
        verb="End"
        name={name}
        submitLabel="End the schedule"
        submit={({ text }) => endSchedule({ id, reason: text("reason") })}
      >
        <p>Its next drill is skipped and no more are planned. Its reports stay.</p>
        <ReasonField />
      </RemoveDialog>
    </span>
  );
}

export function Schedules({ schedules }: { schedules: ListedSchedule[] }) {
  return (
    <TableCard
      title="Schedules"
      actions={<CalendarFeed />}
      label="Table of schedules"
      rows={schedules}
      keyOf={({ id }) => id}
      empty={
        <Empty title="No drill is scheduled">
          Checksix schedules none by itself. Someone on call can schedule one for each quarter.
        </Empty>
      }
      columns={[
        {
          header: "Schedule",
          cell: ({ name, plan }) => (
            <>
              <Prose className="font-medium">{name}</Prose>
              <Prose className="block text-muted text-xs">{`Over ${describeScope(plan.scope)}`}</Prose>
              {plan.scope.kind === "tag" && <UnusedTags tags={[plan.scope.tag]} />}
            </>
          ),
        },
        {
          header: "Next drill",
          cell: ({ next }) => (
            <>
              <Link href={drillPath(next.id)}>{next.localTime}</Link> {next.postponed > 0 && <Badge>postponed</Badge>}
            </>
          ),
        },
        { header: "Repeats", wide: true, cell: ({ every }) => EVERY_LABELS[every] },
        { header: "Mode", wide: true, cell: ({ plan }) => MODE_LABELS[plan.mode] },
        { header: "Actions", buttons: true, cell: (schedule) => <Actions {...schedule} /> },
      ]}
    />
  );
}
