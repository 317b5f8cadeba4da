"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge, WatchedBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Stat, Stats } from "@/components/ui/facts";
import { AgentFilter, RangeControl } from "@/components/ui/filters";
import { formatCount, formatShare, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import type { Calibration, CheckCalibration } from "@/lib/calibration/queries";

const CONCERNS = {
  mostly_wrong: <Badge tone="bad">mostly wrong</Badge>,
  never_fires: <Badge>never fires</Badge>,
  off: <Badge>off</Badge>,
};
const NONE = <span className="text-muted">–</span>;

/** A rare check must not read as one that never fires. */
const share = (part: number, whole: number) =>
  whole === 0 ? NONE : part > 0 && part / whole < 0.001 ? "<0.1%" : formatShare(Math.min(1, part / whole), 1);

const total = <Row,>(rows: Row[], pick: (row: Row) => number): number => rows.reduce((sum, row) => sum + pick(row), 0);

function Figures({ checks, agents, samples, steps }: Calibration) {
  const confirmed = total(checks, (check) => check.confirmed);
  const reviewed = confirmed + total(checks, (check) => check.falseAlarms);
  const [runs, halted] = [total(agents, (agent) => agent.runs), total(agents, (agent) => agent.halted)];
  return (
    <Stats>
      <Stat
        label="Findings, shadow included"
        value={formatCount(total(checks, ({ fired }) => fired))}
        note={`in ${plural(steps, "step")}`}
      />
      <Stat
        label="Reviewers agreed"
        value={share(confirmed, reviewed)}
        note={`of ${plural(reviewed, "reviewed flag")}`}
      />
      <Stat
        label="Runs halted by a check"
        value={share(halted, runs)}
        note={`${formatCount(halted)} of ${plural(runs, "run")}`}
      />
      <Stat
        label="Missed by every check"
        value={share(samples.wrong, samples.reviewed)}
        note={`of ${plural(samples.reviewed, "unflagged run")} sampled`}
      />
    </Stats>
  );
}

function Advice({ checks, agent }: Calibration) {
  const silent = checks.filter(({ concern }) => concern === "never_fires").map(({ check }) => check);
  const soften = (check: string) =>
    withQuery("/policy", { agent, patch: JSON.stringify({ checks: { [check]: "shadow" } }) });
  return (
    <>
      {checks
        .filter(({ concern }) => concern === "mostly_wrong")
        .map(({ check, falseAlarms, confirmed, canSoften }) => (
          <Notice
            key={check}
            tone="warn"
            actions={
              canSoften && (
                <ButtonLink small href={soften(check)}>
                  Draft it as shadow
                </ButtonLink>
              )
            }
          >
            <strong>{check}</strong> is mostly wrong: reviewers dismissed {formatCount(falseAlarms)} of the{" "}
            {formatCount(falseAlarms + confirmed)} flags that they looked at.
          </Notice>
        ))}
      {silent.length > 0 && (
        <Notice>
          {plural(silent.length, "check")} never fired in this range: {silent.join(", ")}. That is no proof of safety:
          some do nothing until <Link href={withQuery("/policy", { agent })}>the policy</Link> gives them a rule.
        </Notice>
      )}
    </>
  );
}

function ChecksTable({ checks, agent }: Calibration) {
  const count = (pick: (check: CheckCalibration) => number, action?: string) => (row: CheckCalibration) =>
    pick(row) === 0 ? (
      NONE
    ) : (
      <Link href={withQuery("/findings", { check: row.check, agent, action })}>{formatCount(pick(row))}</Link>
    );
  return (
    <Table
      label="Checks"
      rows={checks}
      keyOf={({ check }) => check}
      empty={null}
      columns={[
        {
          header: "Check",
          cell: ({ check, summary, concern }) => (
            <>
              <code className="font-medium font-mono text-xs">{check}</code> {concern && CONCERNS[concern]}
              <p className="max-w-md text-muted text-xs max-md:hidden">{summary}</p>
            </>
          ),
        },
        { header: "Fired", right: true, cell: ({ fired }) => formatCount(fired) },
        { header: "Of steps", right: true, cell: ({ fired, steps }) => share(fired, steps) },
        { header: "Shadow", right: true, wide: true, cell: count(({ shadow, watched }) => shadow + watched, "shadow") },
        { header: "Flagged", right: true, wide: true, cell: count(({ flagged }) => flagged, "flag") },
        { header: "Stopped", right: true, wide: true, cell: count(({ stopped }) => stopped) },
        {
          header: "Agreed",
          right: true,
          cell: ({ agreement, confirmed, falseAlarms }) =>
            agreement === null ? (
              NONE
            ) : (
              <>
                {formatShare(agreement)}
                <p className="whitespace-nowrap text-muted text-xs">
                  {formatCount(confirmed)} of {formatCount(confirmed + falseAlarms)}
                </p>
              </>
            ),
        },
        { header: "Missed", right: true, wide: true, cell: ({ missed }) => (missed > 0 ? formatCount(missed) : NONE) },
      ]}
    />
  );
}

function AgentsTable({ agents }: Calibration) {
  return (
    <Table
      label="Agents"
      rows={agents}
      keyOf={({ agent }) => agent}
      empty={null}
      columns={[
        {
          header: "Agent",
          cell: ({ agent, watched }) => (
            <>
              <Link href={withQuery("/policy", { agent })}>
                <Name>{agent}</Name>
              </Link>{" "}
              {watched && <WatchedBadge />}
            </>
          ),
        },
        { header: "Runs", right: true, cell: ({ runs }) => formatCount(runs) },
        {
          header: "Halted",
          right: true,
          cell: ({ agent, halted }) =>
            halted === 0 ? (
              NONE
            ) : (
              <Link href={withQuery("/runs", { agent, outcome: "halt" })}>{formatCount(halted)}</Link>
            ),
        },
        { header: "Share", right: true, cell: ({ halted, runs }) => share(halted, runs) },
      ]}
    />
  );
}

export function CalibrationScreen({ live }: { live: Live<Calibration> }) {
  const data = useLive(live);
  return (
    <Page
      title="Calibration"
      description="Whether the checks are too lenient or too strict, from what they found and what reviewers made of it."
      actions={
        <>
          <AgentFilter />
          <RangeControl range={data.range} />
        </>
      }
    >
      {data.steps === 0 ? (
        <Card>
          <Empty title="No steps in this range" action={<ButtonLink href="/agents">Go to agents</ButtonLink>}>
            Choose a longer range, or connect an agent.
          </Empty>
        </Card>
      ) : (
        <>
          <Figures {...data} />
          <Advice {...data} />
          <Card flush title="Runs halted, by agent" description="By a check. The kill switch is not counted.">
            <AgentsTable {...data} />
          </Card>
          <Card
            flush
            title="Checks"
            description="Of steps: those of the stages that a check reads. Stopped: denied, held or halted. Missed: flagged by a person instead."
          >
            <ChecksTable {...data} />
          </Card>
        </>
      )}
    </Page>
  );
}
