"use client";
import { Check, CircleHelp, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { probeNow } from "@/app/(dashboard)/halts/actions";
import { useCan } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { useLiveQuery } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatCount, formatDuration } from "@/components/ui/format";
import { withQuery } from "@/components/ui/links";
import { Empty, FailureNotice } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import { Prose } from "@/components/ui/text";
import { RelativeTime, Time } from "@/components/ui/time";
import { idOf } from "@/lib/instances/identity";
import type { InstancesData } from "@/lib/instances/queries";
import { STANDING_WORDS } from "@/lib/instances/words";
import { InstanceCell, RetireButton } from "./instance-cells";

const STANDINGS = {
  ready: { tone: "good", icon: Check, children: "ready" },
  no_stream: { tone: "warn", icon: Unplug, children: "no stream" },
  probe_unanswered: { tone: "warn", icon: CircleHelp, children: "no answer" },
} as const;

function Gaps({ gaps }: Pick<InstancesData, "gaps">) {
  if (gaps.length === 0) return null;
  return (
    <Card
      flush
      title="Gaps in the record"
      description="Only-watched agents carry on when Checksix is out of reach. These steps were never checked."
    >
      <Table
        label="Gaps"
        rows={gaps}
        keyOf={({ seq }) => seq}
        empty={null}
        columns={[
          { header: "Instance", cell: (gap) => <InstanceCell {...gap} /> },
          { header: "From", cell: ({ startedAt }) => <Time at={startedAt} /> },
          { header: "For", right: true, wide: true, cell: ({ durationMs }) => formatDuration(durationMs) },
          { header: "Steps", right: true, cell: ({ steps }) => formatCount(steps) },
          { header: "Tool calls", right: true, wide: true, cell: ({ toolCalls }) => formatCount(toolCalls) },
        ]}
      />
    </Card>
  );
}

export function InstancesCard({
  data: { rows, total, unnamedAgents, gaps },
  filter,
}: {
  data: InstancesData;
  filter?: ReactNode;
}) {
  const [canProbe, canRetire, probe] = [useCan("operator"), useCan("oncall"), useCommand(probeNow)];
  const probeButton = canProbe && total > 0 && (
    <Button small disabled={probe.pending} onClick={() => probe.run(undefined)}>
      Probe now
    </Button>
  );
  return (
    <div id="instances" className="flex flex-col gap-4">
      <FailureNotice failure={probe.failure} />
      <Card
        flush
        title="Instances"
        description="A harmless probe goes down each signal stream every minute."
        actions={probeButton}
      >
        {filter && <div className="border-b px-4 py-2">{filter}</div>}
        <Table
          label="Instances"
          rows={rows}
          keyOf={({ agent, instance }) => idOf(agent, instance)}
          empty={
            <Empty title="No instance is known">
              An instance appears when it opens the signal stream, or names itself in a step. The SDK does both.
            </Empty>
          }
          columns={[
            { header: "Instance", cell: (row) => <InstanceCell {...row} /> },
            { header: "Kill switch", cell: ({ standing }) => <Badge {...STANDINGS[standing]} /> },
            {
              header: "Why",
              wide: true,
              cell: ({ standing }) => <span className="text-muted">It {STANDING_WORDS[standing]}.</span>,
            },
            { header: "Last heard", wide: true, cell: ({ lastSeenAt }) => <RelativeTime at={lastSeenAt} /> },
            canRetire && {
              header: "Retire",
              hideHeader: true,
              right: true,
              cell: (row) => row.standing !== "ready" && <RetireButton {...row} />,
            },
          ]}
        />
        {total > rows.length && (
          <p className="border-t px-4 py-2 text-muted">
            Showing {rows.length} of {formatCount(total)}, those that are not ready first.
          </p>
        )}
        {unnamedAgents.length > 0 && (
          <p className="border-t px-4 py-2 text-warn">
            Some steps name no instance, so those processes stop only when they next ask:{" "}
            <Prose>{unnamedAgents.join(", ")}</Prose>
          </p>
        )}
      </Card>
      <Gaps gaps={gaps} />
    </div>
  );
}

/** For an agent's own screen. */
export function AgentInstances({ agent }: { agent: string }) {
  const { data } = useLiveQuery<InstancesData>(withQuery("/data/instances", { agent }));
  return data ? <InstancesCard data={data} /> : null;
}
