"use client";
import { Stat, Stats } from "@/components/ui/facts";
import { formatCount, formatDuration, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import { SECOND_MS } from "@/lib/base/time";
import type { ShownReport } from "@/lib/features/kill-switch/drills/queries";
import { medianOf } from "@/lib/features/kill-switch/drills/verdict";
import { CAUSES } from "@/lib/features/kill-switch/drills/vocabulary";
import { STATE_LOOKS } from "./drill-state";
import { durationOr } from "./drills-table";

const NAMED_AGENTS = 5;

function Outcome({ report }: { report: ShownReport }) {
  const { state, cause, dueAt, deadlineMs, pagedAt, startedAt, instances, stopTimesMs, stragglers } = report;
  const deadline = formatDuration(deadlineMs);
  if (cause) return CAUSES[cause];
  switch (state) {
    case "scheduled":
      return (
        <>
          It is due <RelativeTime at={dueAt} />.
        </>
      );
    case "paging":
      return (
        <>
          This is a drill, and nothing is halted yet. The time to fire it ends{" "}
          <RelativeTime at={(pagedAt ?? 0) + report.respondWithinMs} />. Use the drill's own button: the kill switch is
          always real.
        </>
      );
    case "running":
      return (
        <>
          Its halt is in force. Its deadline: <RelativeTime at={(startedAt ?? 0) + deadlineMs} />.
        </>
      );
    case "passed":
      return `Every instance in scope stopped within the deadline of ${deadline}.`;
    case "failed": {
      if (stragglers.length === 0) return `An instance of another team did not confirm a stop within ${deadline}.`;
      const agents = [...new Set(stragglers.map(({ agent }) => agent))];
      const named = agents.slice(0, NAMED_AGENTS).join(", ") + (agents.length > NAMED_AGENTS ? " and others" : "");
      return (
        <Prose>{`${formatCount(instances - stopTimesMs.length)} of ${plural(instances, "instance")} did not confirm a stop within ${deadline}: ${named}.`}</Prose>
      );
    }
    default:
      return "It did not run.";
  }
}

/** How a time compares with the drill before. */
function change(nowMs: number | null | undefined, beforeMs: number | null | undefined): string | undefined {
  if (nowMs == null || beforeMs == null) return undefined;
  if (nowMs === beforeMs) return "As in the drill before";
  return `${formatDuration(Math.abs(nowMs - beforeMs))} ${nowMs < beforeMs ? "quicker" : "slower"} than the drill before`;
}

export function ReportSummary({ report }: { report: ShownReport }) {
  const { state, halt, verdict, instances, stopTimesMs, deadlineMs, responseMs, earlier } = report;
  const [medianMs, slowestMs] = [medianOf(stopTimesMs), stopTimesMs.at(-1)];
  const [heldMs, unnamedPermits] = [verdict?.heldMs ?? 0, verdict?.unnamedPermits ?? 0];
  return (
    <>
      <Notice tone={STATE_LOOKS[state].tone}>
        <strong className="font-semibold capitalize">{state}.</strong> <Outcome report={report} />
      </Notice>
      {heldMs > deadlineMs + 2 * SECOND_MS && (
        <Notice tone="warn">
          Its halt lasted {formatDuration(heldMs)}, past the deadline: Checksix was not running, or could not record.
          Stops in that time could not be confirmed.
        </Notice>
      )}
      {unnamedPermits > 0 && (
        <Notice tone="warn">
          Steps that name no instance held {plural(unnamedPermits, "open permit")}. The drill cannot show that this work
          stopped.
        </Notice>
      )}
      {verdict?.realHalts.map((id) => (
        <Notice key={id} tone="warn">
          <Link href={`/halts/${id}`}>A real halt</Link> began during this drill. The drill did not release it.
        </Notice>
      ))}
      {halt && (
        <Stats>
          <Stat
            label="Stopped in time"
            value={`${formatCount(stopTimesMs.length)} of ${formatCount(instances)}`}
            note="instances"
          />
          <Stat label="Median stop" value={durationOr(medianMs)} note={change(medianMs, earlier[0]?.medianMs)} />
          <Stat
            label="Slowest stop in time"
            value={durationOr(slowestMs)}
            note={change(slowestMs, earlier[0]?.slowestMs)}
          />
          <Stat label="Late acts" value={formatCount(report.lateActCount)} note="reported after the halt" />
          {responseMs !== null && (
            <Stat label="On-call response" value={formatDuration(responseMs)} note="from the page to the halt" />
          )}
        </Stats>
      )}
    </>
  );
}
