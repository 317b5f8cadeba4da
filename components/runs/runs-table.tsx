import type { ReactNode } from "react";
import type { CardHeading } from "@/components/ui/card";
import { formatCount, formatMicroUsd } from "@/components/ui/format";
import { AgentLink, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { NONE, TableCard } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { RunWithState } from "@/lib/pipeline/screens/run-list";
import { HaltedFor, RunState } from "./run-state";

const about = ({ estimatedTokens }: { estimatedTokens: number | null }) => (estimatedTokens ? "about " : "");

interface RunsTableProps extends CardHeading {
  runs: RunWithState[];
  empty: ReactNode;
  showAgent?: boolean;
}

export function RunsTable({ runs, showAgent = true, ...card }: RunsTableProps) {
  return (
    <TableCard
      {...card}
      label="Table of runs"
      rows={runs}
      keyOf={(run) => run.id}
      columns={[
        { header: "Run", cell: (run) => <NameLink href={runPath(run.id)} name={run.name} /> },
        showAgent && { header: "Agent", cell: (run) => <AgentLink name={run.agent} /> },
        { header: "State", cell: (run) => <RunState run={run} /> },
        { header: "Halted for", wide: true, cell: (run) => <HaltedFor run={run} /> },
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
