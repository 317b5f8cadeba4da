import { Badge, OUTCOME_LOOKS, RecordedBadge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { ReasonText } from "@/components/ui/reason";
import { NONE } from "@/components/ui/table";
import type { RunWithState } from "@/lib/pipeline/screens/run-list";
import { reviewPath } from "./review-links";

/** What stops the run now, or else how the gravest thing that happened to it ended. */
export function RunState({ run: { state, halt, isTraced, outcome, waitsOn, latestHold } }: { run: RunWithState }) {
  if (state === "halted") return <Badge {...OUTCOME_LOOKS.halt}>halted</Badge>;
  if (halt && isTraced) return <RecordedBadge />;
  if (waitsOn) {
    return (
      <Link href={reviewPath(waitsOn)} title="Review its hold" className="inline-block py-0.5 [&_span]:underline">
        <Badge {...OUTCOME_LOOKS.hold}>waiting</Badge>
      </Link>
    );
  }
  if (outcome === "halt") return <Badge>was halted</Badge>;
  if (outcome === "hold" && latestHold?.state === "approved") return <Badge {...OUTCOME_LOOKS.proceed}>approved</Badge>;
  if (outcome === "hold" && latestHold && latestHold.state !== "open")
    return <Badge {...OUTCOME_LOOKS.deny}>{latestHold.state}</Badge>;
  if (outcome === "deny") return <Badge {...OUTCOME_LOOKS.deny}>denied</Badge>;
  return outcome === "flag" ? <Badge {...OUTCOME_LOOKS.flag}>flagged</Badge> : NONE;
}

export function HaltedFor({ run: { id, state, haltSeq, halt, haltedByCheck } }: { run: RunWithState }) {
  if (state !== "halted") return null;
  const isOwn = haltedByCheck?.run?.id === id;
  const reason =
    haltedByCheck && (haltedByCheck.reason ? <ReasonText reason={haltedByCheck.reason} /> : "halted by a check");
  return (
    <div className="flex flex-col items-start gap-1">
      {halt && <Link href={`/halts/${halt.id}`}>{halt.isDrill ? "A drill" : <ReasonText reason="kill_switch" />}</Link>}
      {reason && (
        <Link href={runPath(id, isOwn ? (haltSeq ?? undefined) : undefined)}>
          {!isOwn && "Its parent: "}
          {reason}
        </Link>
      )}
    </div>
  );
}
