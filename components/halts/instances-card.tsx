"use client";
import { Check, CircleHelp, ScrollText, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { probeNow } from "@/app/(dashboard)/halts/actions";
import { useCoreHeard } from "@/components/live/connection";
import { FLEET } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { useSource } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { formatCount } from "@/components/ui/format";
import { Empty, FailureNotice } from "@/components/ui/notice";
import { RoleButton } from "@/components/ui/role-button";
import { Table } from "@/components/ui/table";
import { Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import type { InstancesData } from "@/lib/features/kill-switch/instances/queries";
import { STANDING_WORDS } from "@/lib/features/kill-switch/instances/words";
import { GapsCard } from "./gaps-card";
import { InstanceCell, RetireButton } from "./instance-cells";

const STANDINGS = {
  ready: { tone: "good", icon: Check, children: "ready" },
  no_stream: { tone: "warn", icon: Unplug, children: "no stream" },
  probe_unanswered: { tone: "warn", icon: CircleHelp, children: "no answer" },
  only_recorded: { tone: "warn", icon: ScrollText, children: "only recorded" },
  unknown: { tone: "warn", icon: CircleHelp, children: "unknown" },
} as const;

export function InstancesCard({
  data: { rows, total, unnamedAgents, gaps },
  filter,
}: {
  data: InstancesData;
  filter?: ReactNode;
}) {
  const probe = useCommand(probeNow);
  const heard = useCoreHeard();
  const probeButton = total > 0 && (
    <RoleButton needs="operator" over={FLEET} small disabled={probe.pending} onClick={() => probe.run({})}>
      Probe now
    </RoleButton>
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
            { header: "Kill switch", cell: ({ standing }) => <Badge {...STANDINGS[heard ? standing : "unknown"]} /> },
            {
              header: "Why",
              wide: true,
              cell: ({ standing }) => heard && <span className="text-muted">It {STANDING_WORDS[standing]}.</span>,
            },
            { header: "Last heard", wide: true, cell: ({ lastSeenAt }) => <RelativeTime at={lastSeenAt} /> },
            {
              header: "Retire",
              buttons: true,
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
      <GapsCard gaps={gaps} />
    </div>
  );
}

/** For an agent's own screen. */
export function AgentInstances({ agent }: { agent: string }) {
  const { data } = useSource("instances", { agent });
  return data ? <InstancesCard data={data} /> : null;
}
