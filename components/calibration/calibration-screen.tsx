"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Stat, Stats } from "@/components/ui/facts";
import { AgentAndRange } from "@/components/ui/filters";
import { formatCount, plural } from "@/components/ui/format";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import type { Calibration, CheckCalibration } from "@/lib/features/reviews/answers";
import { AgentsTable, ChecksTable, share, softenPath } from "./calibration-tables";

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
  return checks
    .filter(({ concern, softened }) => concern === "mostly_wrong" && !softened)
    .map(({ check, falseAlarms, confirmed, canSoften }) => (
      <Notice
        key={check}
        tone="warn"
        link={canSoften ? { href: softenPath(check, agent), label: "Draft it as shadow" } : undefined}
      >
        <strong>{check}</strong> is mostly wrong: reviewers dismissed {formatCount(falseAlarms)} of the{" "}
        {formatCount(falseAlarms + confirmed)} flags that they looked at.
      </Notice>
    ));
}

function Checks({ checks, agent, range }: Calibration) {
  const hasFigures = ({ fired, missed }: CheckCalibration) => fired + missed > 0;
  const silent = checks.filter((check) => !hasFigures(check));
  return (
    <Card
      flush
      title="Checks, noisiest first"
      description="Of steps: those of the stages that a check reads. Stopped: denied, held or halted. Missed: flagged by a person instead."
    >
      <ChecksTable label="Checks that fired" checks={checks.filter(hasFigures)} agent={agent} range={range} />
      {silent.length > 0 && (
        <details className="border-t">
          <summary className="px-4 py-3 text-muted">
            {plural(silent.length, "check")} did not fire. That is no proof of safety: some do nothing until the policy
            gives them a rule.
          </summary>
          <ChecksTable label="Checks that did not fire" checks={silent} agent={agent} range={range} />
        </details>
      )}
    </Card>
  );
}

export function CalibrationScreen({ live }: { live: Live<Calibration> }) {
  const data = useLive(live);
  return (
    <Page
      title="Calibration"
      description="Whether the checks are too lenient or too strict, from what they found and what reviewers made of it."
      actions={<AgentAndRange range={data.range} />}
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
          <Checks {...data} />
          <Card flush title="Runs halted, by agent" description="By a check. The kill switch is not counted.">
            <AgentsTable {...data} />
          </Card>
        </>
      )}
    </Page>
  );
}
