import { Badge } from "@/components/ui/badge";
import { formatCount } from "@/components/ui/format";
import { Link, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { receiptPath } from "@/lib/features/kill-switch/halts/alerts";
import type { Trip } from "@/lib/features/kill-switch/halts/trip-answers";

interface TripProps {
  trip: Trip;
  showAgent?: boolean;
  /** Links open in a tab of their own, so that a draft stays. */
  besideDraft?: boolean;
}

export function TripSummary({ trip, showAgent, besideDraft }: TripProps) {
  const { name, agent, at, condition, rehearsal, haltId, runs, runCount } = trip;
  const target = besideDraft ? "_blank" : undefined;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <p className="flex flex-wrap items-center gap-x-2">
        <Name className="font-medium">{showAgent ? `${agent} / ${name}` : name}</Name>
        <Badge tone={rehearsal ? "neutral" : "bad"}>{rehearsal ? "rehearsal" : "halt"}</Badge>
        <Time at={at} full />
        {besideDraft && haltId && (
          <Link href={receiptPath(haltId)} target={target}>
            Receipt
          </Link>
        )}
      </p>
      <p className="text-muted text-xs">{condition}:</p>
      <ul aria-label={`Runs that tripped ${name}`} className="flex flex-wrap gap-x-3 gap-y-1">
        {runs.map(({ run, runId, seq }) => (
          <li key={runId} className="min-w-0 max-w-full">
            <NameLink href={runPath(runId, seq)} target={target} name={run} />
          </li>
        ))}
        {runCount > runs.length && <li className="text-muted">and {formatCount(runCount - runs.length)} more</li>}
      </ul>
    </div>
  );
}
