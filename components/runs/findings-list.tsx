import type { ReactNode } from "react";
import { AgentLink, Link, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Time } from "@/components/ui/time";
import type { FindingRow } from "@/lib/features/runs/queries";
import { FindingLine } from "./finding";
import { ReviewLinks } from "./review-links";

export function FindingsList({ rows, empty }: { rows: FindingRow[]; empty: ReactNode }) {
  if (rows.length === 0) return empty;
  return (
    <ul className="divide-y">
      {rows.map(({ seq, at, agent, run, runId, finding, others, reviews }) => (
        <li key={seq} className="px-4 py-2">
          <FindingLine finding={finding} />
          <p className="flex flex-wrap items-center gap-x-3 text-muted text-xs [&>a]:min-w-0 [&>a]:py-1">
            <Time at={at} />
            <AgentLink name={agent} />
            {run !== undefined && runId !== undefined && <NameLink href={runPath(runId, seq)} name={run} />}
            {runId === undefined && <Link href={`/ledger/${seq}`}>Entry {seq}</Link>}
            <ReviewLinks reviews={reviews} />
            {others > 0 && <span>and {others} more on this step</span>}
          </p>
        </li>
      ))}
    </ul>
  );
}
