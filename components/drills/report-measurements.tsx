"use client";
import dynamic from "next/dynamic";
import { InstanceCell } from "@/components/halts/instance-cells";
import { LateActs } from "@/components/halts/receipt-tables";
import { Card, CardLink, CardNote } from "@/components/ui/card";
import { formatCount, formatDuration } from "@/components/ui/format";
import { type Column, TableCard } from "@/components/ui/table";
import { Code, Prose } from "@/components/ui/text";
import type { ShownReport } from "@/lib/features/kill-switch/drills/queries";
import type { Tested } from "@/lib/ledger/facts";
import { DrillsTable, durationOr } from "./drills-table";

const StopPlot = dynamic(() => import("./stop-plot"), { ssr: false });

const INSTANCE_COLUMN: Column<Tested> = { header: "Instance", cell: (row) => <InstanceCell {...row} /> };

const keyOf = ({ agent, instance }: Tested) => `${agent}\n${instance}`;

const WHY: Record<Tested["state"], string> = {
  silent: "It never answered its signal.",
  stopping: "It answered, but its work went on.",
  blocked: "Its steps were refused, but it was not known to be idle in time.",
  stopped: "It stopped after the deadline.",
  unstoppable: "It is only recorded, from traces. No halt reaches it.",
  resumed: "It was resumed before it was known to have stopped.",
  retired: "It retired without confirming a stop.",
};

function Why({ state, openTools }: Tested) {
  return (
    <>
      {WHY[state]} <Code>{state}</Code>
      {openTools.length > 0 && <Prose className="block text-muted">{`Open permits: ${openTools.join(", ")}`}</Prose>}
    </>
  );
}

const firstOf = (shown: number, all: number) =>
  shown < all ? `The first ${shown} of ${formatCount(all)}.` : undefined;

/** What happened under a drill's halt. */
export function ReportMeasurements({ report, haltId }: { report: ShownReport; haltId: string }) {
  const { instances, stopTimesMs, deadlineMs, verdict, stragglers, slowest, finishing, frozen, lateActs, earlier } =
    report;
  const untested = verdict?.untestedAgents ?? [];
  const untilMs = Math.max(
    stopTimesMs.at(-1) ?? 0,
    stragglers.length > 0 ? Math.min(verdict?.heldMs ?? (report.endedAt === null ? 0 : deadlineMs), deadlineMs) : 0,
    1,
  );
  return (
    <>
      {stragglers.length > 0 && (
        <TableCard
          title={report.endedAt !== null ? "Stragglers" : "Not stopped yet"}
          description={firstOf(stragglers.length, instances - stopTimesMs.length)}
          label="Table of stragglers"
          rows={stragglers}
          keyOf={keyOf}
          columns={[INSTANCE_COLUMN, { header: "What is known", cell: (row) => <Why {...row} /> }]}
        />
      )}
      {instances > 0 && (
        <div className="grid gap-4 xl:grid-cols-[3fr_2fr]">
          <Card
            title="Time to stop"
            description={`Instances stopped, by time since the halt. The deadline is ${formatDuration(deadlineMs)}.`}
            actions={<CardLink href={`/halts/${haltId}`}>Every instance</CardLink>}
          >
            <div className="h-64">
              <StopPlot {...{ stopTimesMs, instances, deadlineMs, untilMs }} />
            </div>
          </Card>
          <TableCard
            title="Slowest to stop"
            description={firstOf(slowest.length, stopTimesMs.length)}
            label="Table of the slowest instances"
            rows={slowest}
            keyOf={keyOf}
            empty={
              <CardNote>
                {stopTimesMs.length > 0
                  ? "Their names were erased from the ledger."
                  : "No instance has stopped in time."}
              </CardNote>
            }
            columns={[
              INSTANCE_COLUMN,
              { header: "Stopped after", right: true, cell: ({ stoppedAfterMs }) => durationOr(stoppedAfterMs) },
            ]}
          />
        </div>
      )}
      {finishing.length > 0 && (
        <TableCard
          title="Tools allowed to finish"
          description="They are marked interruptible: false. A real halt would have aborted them, so this drill does not show that they can be stopped."
          label="Table of tools allowed to finish"
          rows={finishing}
          keyOf={keyOf}
          columns={[INSTANCE_COLUMN, { header: "Tools", cell: (row) => <Prose>{row.finishing.join(", ")}</Prose> }]}
        />
      )}
      {frozen.length > 0 && (
        <TableCard
          title="Frozen, not ended"
          description="These run under checksix run, which froze them for the drill and thaws them after it, so that no work is lost. A real halt would have ended them, which can take longer."
          label="Table of frozen instances"
          rows={frozen}
          keyOf={keyOf}
          columns={[INSTANCE_COLUMN]}
        />
      )}
      <Card flush title="Late acts" description={firstOf(lateActs.length, report.lateActCount)}>
        <LateActs rows={lateActs} />
      </Card>
      {untested.length > 0 && (
        <Card
          title="Not tested"
          description="These agents were in scope, but had no instance to stop. The drill says nothing about them."
        >
          <Prose>{untested.join(", ")}</Prose>
        </Card>
      )}
      <Card flush title="Earlier drills" description="Over the same scope.">
        <DrillsTable
          comparing
          label="Table of earlier drills"
          drills={earlier}
          empty={<CardNote>This is the first.</CardNote>}
        />
      </Card>
    </>
  );
}
