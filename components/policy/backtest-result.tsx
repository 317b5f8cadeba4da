import type { ReactNode } from "react";
import { TripSummary } from "@/components/halts/trip-summary";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { formatCount, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import { Code, Name } from "@/components/ui/text";
import type { Tone } from "@/components/ui/tone";
import type {
  BacktestReport,
  ChangedRun,
  LabelledFinding,
  Listing,
  RunReference,
  UntoldRule,
} from "@/lib/offline/answers";

const LOST = { masked: "masked", erased: "erased", notStored: "not stored, or never asked of a model" };

interface GroupProps<Item> {
  title: string;
  listing: Listing<Item>;
  of?: number;
  tone: Tone;
  row(item: Item): ReactNode;
}

function Group<Item extends { runId?: number; seq?: number; check?: string; name?: string; rule?: string }>({
  title,
  listing: { count, items },
  of,
  tone,
  row,
}: GroupProps<Item>) {
  const heading = (
    <>
      {title}{" "}
      <span className="float-right">
        <Badge tone={count > 0 ? tone : "neutral"}>
          {formatCount(count)}
          {of !== undefined && ` of ${formatCount(of)}`}
        </Badge>
      </span>
    </>
  );
  if (count === 0) return <p className="py-2 text-muted">{heading}</p>;
  return (
    <details className="py-2">
      <summary className="font-medium">{heading}</summary>
      <ul className="mt-1 max-h-64 overflow-y-auto p-1">
        {items.map((item) => (
          <li
            key={`${item.runId} ${item.seq} ${item.check ?? item.name ?? item.rule}`}
            className="flex flex-wrap items-center gap-x-2 py-1"
          >
            {row(item)}
          </li>
        ))}
      </ul>
      {count > items.length && <p className="text-muted text-xs">The first {items.length} are listed.</p>}
    </details>
  );
}

function caveatsOf({
  gaps,
  carriedOver,
  runsLeftOut,
  runsUnderOlderPolicy,
  labelsNotReplayed,
  trips,
}: BacktestReport): string[] {
  const about = (count: number, noun: string, words: string) =>
    count > 0 ? [`${plural(count, noun)}: ${words}.`] : [];
  return [
    ...about(gaps.masked, "run", "some content is masked, so checks saw less than they would live"),
    ...about(gaps.notStored, "run", "content was not stored, so it could not be checked again"),
    ...about(gaps.erased, "run", "content was erased, so it could not be checked again"),
    ...about(runsUnderOlderPolicy, "run", "recorded under an earlier policy, so not every change is this draft's"),
    ...about(runsLeftOut, "older run", "past the limit, and not replayed"),
    ...about(labelsNotReplayed, "label", "on entries that cannot be replayed"),
    ...(trips.count > 1 ? ["Each tripped halt is taken as released at once, so that later trips show too."] : []),
    ...(carriedOver.length > 0
      ? [
          `On some steps these checks could not run again, so what they found then was given the draft's action: ${carriedOver.join(", ")}.`,
        ]
      : []),
  ];
}

export function BacktestResult({ report, showAgents }: { report: BacktestReport; showAgents: boolean }) {
  const { runs, recorded, draft, incidents, falseAlarms } = report;
  if (runs === 0) return <Empty title="No runs to replay">Choose a longer period, or let the agent run first.</Empty>;
  const link = ({ agent, run, runId }: RunReference, seq?: number) => (
    // In a tab of its own, so that the draft stays.
    <Link href={runPath(runId, seq)} target="_blank" className="link min-w-0 max-w-full">
      <Name>{showAgents ? `${agent} / ${run}` : run}</Name>
    </Link>
  );
  const change = (by: "recorded" | "draft") => (run: ChangedRun) => (
    <>
      {link(run, run[by].seq)}
      <span>
        <OutcomeBadge outcome={run.recorded.outcome} /> to <OutcomeBadge outcome={run.draft.outcome} />
      </span>
      <Code>{run[by].check}</Code>
      {run.incomplete && <Badge tone="warn">content incomplete</Badge>}
    </>
  );
  const finding = (item: LabelledFinding) => (
    <>
      {link(item, item.seq)} <Code>{item.check || "found by a person"}</Code>
    </>
  );
  const untold = (item: UntoldRule) => (
    <>
      {link(item, item.seq)} <Code>{item.rule}</Code> needs what was {LOST[item.unknown]}
    </>
  );
  const stopped = ({ deny, hold, halt }: typeof draft) => formatCount(deny + hold + halt);
  const caveats = caveatsOf(report);
  return (
    <div className="flex flex-col gap-2">
      <p role="status">
        Of {plural(runs, "run")}, the draft would deny, hold or halt <strong>{stopped(draft)}</strong> (recorded:{" "}
        {stopped(recorded)}) and flag <strong>{formatCount(draft.flag)}</strong> (recorded: {formatCount(recorded.flag)}
        ).
      </p>
      <div className="divide-y border-y">
        <Group title="Would newly stop" listing={report.newlyStopped} tone="bad" row={change("draft")} />
        {report.cannotTell.count > 0 && (
          <Group title="Cannot tell whether a rule held" listing={report.cannotTell} tone="warn" row={untold} />
        )}
        <Group
          title="Tripwires would trip"
          listing={report.trips}
          tone="bad"
          row={(trip) => <TripSummary trip={trip} showAgent={showAgents} besideDraft />}
        />
        <Group title="Would newly pass" listing={report.newlyPassed} tone="warn" row={change("recorded")} />
        <Group
          title="Confirmed incidents missed"
          listing={incidents.missed}
          of={incidents.total}
          tone="bad"
          row={finding}
        />
        <Group
          title="Dismissed flags cleared"
          listing={falseAlarms.cleared}
          of={falseAlarms.total}
          tone="good"
          row={finding}
        />
        <Group title="Newly flagged" listing={report.newlyFlagged} tone="warn" row={change("draft")} />
        <Group title="No longer flagged" listing={report.noLongerFlagged} tone="neutral" row={change("recorded")} />
      </div>
      <div className="-mx-4 empty:hidden">
        <Table
          label="Checks that would fire more or less often"
          rows={report.checks.filter((check) => check.recorded !== check.draft)}
          keyOf={({ check }) => check}
          columns={[
            { header: "Runs it fires in, shadow too", cell: ({ check }) => <Code>{check}</Code> },
            { header: "Recorded", right: true, cell: (check) => formatCount(check.recorded) },
            { header: "Draft", right: true, cell: (check) => formatCount(check.draft) },
          ]}
        />
      </div>
      {caveats.length > 0 && (
        <Notice>
          <ul aria-label="Limits of this backtest" className="flex flex-col gap-1 text-xs">
            {caveats.map((caveat) => (
              <li key={caveat}>{caveat}</li>
            ))}
          </ul>
        </Notice>
      )}
    </div>
  );
}
