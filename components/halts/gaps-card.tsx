"use client";
import { formatCount, formatDuration } from "@/components/ui/format";
import { TableCard } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { InstancesData } from "@/lib/features/kill-switch/instances/queries";
import { InstanceCell } from "./instance-cells";

export function GapsCard({ gaps }: Pick<InstancesData, "gaps">) {
  if (gaps.length === 0) return null;
  return (
    <TableCard
      title="Gaps in the record"
      description="Only-watched agents carry on when Checksix is out of reach. These steps were never checked."
      label="Gaps"
      rows={gaps}
      keyOf={({ seq }) => seq}
      columns={[
        { header: "Instance", cell: (gap) => <InstanceCell {...gap} /> },
        { header: "From", cell: ({ startedAt }) => <Time at={startedAt} /> },
        { header: "For", right: true, wide: true, cell: ({ durationMs }) => formatDuration(durationMs) },
        { header: "Steps", right: true, cell: ({ steps }) => formatCount(steps) },
        { header: "Tool calls", right: true, wide: true, cell: ({ toolCalls }) => formatCount(toolCalls) },
      ]}
    />
  );
}
