import type { ReactNode } from "react";
import { OutcomeBadge } from "@/components/ui/badge";
import { formatCount, formatMicroUsd } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { agentPath, runPath } from "@/components/ui/links";
import { ReasonText } from "@/components/ui/reason";
import { NONE, Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { RunSummary } from "@/lib/features/runs/queries";

const about = ({ estimatedTokens }: { estimatedTokens: number | null }) => (estimatedTokens ? "about " : "");

export function RunsTable({
  runs,
  empty,
  showAgent = true,
}: {
  runs: RunSummary[];
  empty: ReactNode;
  showAgent?: boolean;
}) {
  return (
    <Table
      label="Table of runs"
      rows={runs}
      keyOf={(run) => run.id}
      empty={empty}
      columns={[
        {
          header: "Run",
          cell: (run) => (
            <Link href={runPath(run.id)}>
              <Name>{run.name}</Name>
            </Link>
          ),
        },
        showAgent && {
          header: "Agent",
          cell: (run) => (
            <Link href={agentPath(run.agent)}>
              <Name>{run.agent}</Name>
            </Link>
          ),
        },
        { header: "Gravest", cell: (run) => <OutcomeBadge outcome={run.outcome} /> },
        { header: "Halted for", wide: true, cell: (run) => run.haltReason && <ReasonText reason={run.haltReason} /> },
        { header: "Cycles", right: true, wide: true, cell: (run) => formatCount(run.cycles) },
        {
          header: "Tokens",
          right: true,
          wide: true,
          cell: (run) => (run.spentTokens > 0 ? about(run) + formatCount(run.spentTokens) : NONE),
        },
        {
          header: "Cost",
          right: true,
          wide: true,
          cell: (run) => (run.spentMicroUsd > 0 ? about(run) + formatMicroUsd(run.spentMicroUsd) : NONE),
        },
        { header: "Last step", right: true, wide: showAgent, cell: (run) => <Time at={run.lastAt} /> },
      ]}
    />
  );
}
