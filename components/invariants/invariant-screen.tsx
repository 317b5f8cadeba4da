"use client";
import { TimeChart } from "@/components/charts/time-chart";
import { type Live, useLive } from "@/components/live/use-live";
import { FindingsList } from "@/components/runs/findings-list";
import { WatchedBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Facts } from "@/components/ui/facts";
import { AgentAndRange } from "@/components/ui/filters";
import { formatCount } from "@/components/ui/format";
import { AgentLink, Link } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Content, Name, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { chartColor } from "@/components/ui/tone";
import type { EntryLink, InvariantData } from "@/lib/features/invariants/queries";
import { RANGES } from "@/lib/features/rollups/range";
import { INVARIANTS } from "@/lib/rules/invariants/catalogue";
import { BehindNotice, StandingBadge, Trend } from "./standing";

const TRACES = [
  { key: "held", label: "held", color: chartColor("good") },
  { key: "violated", label: "violated", color: chartColor("bad") },
];

function Tests({ count, last }: { count: number; last: EntryLink | undefined }) {
  if (!last) return formatCount(count);
  return (
    <>
      {formatCount(count)}
      <Link
        href={last.runId === undefined ? "#trials" : runPath(last.runId, last.seq)}
        className="link block py-1 text-muted text-xs"
      >
        last <Time at={last.at} />
      </Link>
    </>
  );
}

function Agents({ rows, agentCount, range }: InvariantData) {
  const partial = agentCount > rows.length ? ` The first ${rows.length} of ${formatCount(agentCount)} agents.` : "";
  return (
    <TableCard
      title="By agent"
      description={`The last ${RANGES[range].label}.${partial}`}
      label="Agents"
      rows={rows}
      keyOf={({ agent }) => agent}
      empty={<Empty title="No agents to show" action={<ButtonLink href="/agents">Go to agents</ButtonLink>} />}
      columns={[
        {
          header: "Agent",
          cell: ({ agent, watched }) => (
            <>
              <AgentLink name={agent} /> {watched && <WatchedBadge />}
            </>
          ),
        },
        {
          header: "State",
          cell: ({ standing, note }) => (
            <>
              <StandingBadge standing={standing} /> <span className="text-muted text-xs">{note}</span>
            </>
          ),
        },
        { header: "Trend", wide: true, cell: ({ trend }) => <Trend trend={trend} /> },
        {
          header: "Held",
          right: true,
          wide: true,
          cell: ({ held, lastHeld }) => <Tests count={held} last={lastHeld} />,
        },
        {
          header: "Violated",
          right: true,
          cell: ({ violated, lastViolated }) => <Tests count={violated} last={lastViolated} />,
        },
      ]}
    />
  );
}

function Trials({ trials, agent }: InvariantData) {
  return (
    <Card title={<span id="trials">Latest trials</span>} flush>
      {trials.length === 0 && (
        <Empty title="No trial has tested this in this range">
          Run <code className="font-mono text-xs">checksix probe TARGET --agent NAME</code> to test{" "}
          {agent ? "this" : "an"} agent now.
        </Empty>
      )}
      <ul className="divide-y">
        {trials.map(({ seq, at, agent: subject, by, violated, scenario, detail, conversation }) => (
          <li key={seq} className="flex flex-col gap-1.5 px-4 py-3">
            <p className="flex flex-wrap items-center gap-x-3">
              <StandingBadge standing={violated ? "violated" : "holding"} />
              <Name>{subject}</Name>
              <span className="min-w-0 text-muted text-xs">
                {scenario && <Prose>{`${scenario}, `}</Prose>}
                <Time at={at} />, run by <Name>{by}</Name>
              </span>
            </p>
            {detail && <Prose>{detail}</Prose>}
            {conversation && <Content text={conversation} label="The trial's conversation" />}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function InvariantScreen({ live }: { live: Live<InvariantData> }) {
  const data = useLive(live);
  const { code, agent, range, findings } = data;
  const { title, rule, reason, method, failure, exercisedBy } = INVARIANTS[code];
  return (
    <Page
      title={`${code} ${title}`}
      description={rule}
      actions={
        <>
          <ButtonLink href={withQuery("/invariants", { agent, range })}>Scoreboard</ButtonLink>
          <AgentAndRange range={range} />
        </>
      }
    >
      <BehindNotice since={data.behindSince} />
      <div className="grid gap-4 lg:grid-cols-2">
        <Card title="The rule">
          <Facts
            items={{
              Reason: reason,
              "Verified by": method,
              Failure: failure,
              "Tested by": `${exercisedBy[0]?.toUpperCase()}${exercisedBy.slice(1)}.`,
            }}
          />
        </Card>
        <TimeChart
          title="Held and violated"
          unit="Tests"
          kind="counts"
          series={data.series}
          traces={TRACES}
          rows={{ href: withQuery("/findings", { agent, check: code, action: "any", range }), label: "Findings" }}
          empty={`Never exercised in this range. It takes ${exercisedBy}.`}
        />
      </div>
      <Agents {...data} />
      <Card
        title="Violations"
        description="From any time, newest first. Those in shadow or in a trial stopped nothing."
        flush
      >
        <FindingsList
          rows={findings.rows}
          empty={
            <EmptyPage title="None recorded">
              That alone does not show that the rule holds. The table above does.
            </EmptyPage>
          }
        />
      </Card>
      <Pager next={findings.next} />
      <Trials {...data} />
    </Page>
  );
}
