import type { ReactNode } from "react";
import { formatActor, formatCount, formatDuration } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Drill } from "@/lib/features/kill-switch/drills/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { DrillBadge, drillPath } from "./drill-state";

export const durationOr = (ms: number | null | undefined, otherwise = "–"): string =>
  ms == null ? otherwise : formatDuration(ms);

interface DrillsTableProps {
  label: string;
  drills: Drill[];
  /** For drills of one scope, side by side in a report. */
  comparing?: boolean;
  empty: ReactNode;
}

export function DrillsTable({ label, drills, comparing = false, empty }: DrillsTableProps) {
  const wide = !comparing;
  return (
    <Table
      label={label}
      rows={drills}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        {
          header: "When",
          cell: ({ id, dueAt, startedAt }) => (
            <Link href={drillPath(id)}>
              <Time at={startedAt ?? dueAt} full={comparing} />
            </Link>
          ),
        },
        { header: "Result", cell: ({ state }) => <DrillBadge state={state} /> },
        !comparing && { header: "Scope", cell: ({ scope }) => <Name>{describeScope(scope)}</Name> },
        {
          header: "Stopped",
          right: true,
          wide,
          cell: ({ stopped, instances }) =>
            instances ? `${formatCount(stopped ?? 0)} of ${formatCount(instances)}` : "–",
        },
        { header: "Median", right: true, wide, cell: ({ medianMs }) => durationOr(medianMs) },
        { header: "Slowest", right: true, wide, cell: ({ slowestMs }) => durationOr(slowestMs) },
        { header: "Deadline", right: true, wide, cell: ({ deadlineMs }) => formatDuration(deadlineMs) },
        drills.some(({ mode }) => mode === "paged") && {
          header: "Response",
          right: true,
          wide,
          cell: ({ pagedAt, startedAt }) => durationOr(pagedAt && startedAt && startedAt - pagedAt),
        },
        !comparing && {
          header: "Signed off",
          wide,
          cell: ({ signedOffBy }) => (signedOffBy ? <Name>{formatActor(signedOffBy)}</Name> : "–"),
        },
      ]}
    />
  );
}
