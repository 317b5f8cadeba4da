"use client";
import { tracesOf } from "@/components/charts/look";
import { TimeChart } from "@/components/charts/time-chart";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { AgentAndRange } from "@/components/ui/filters";
import { formatCount } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TableCard } from "@/components/ui/table";
import type { Standing } from "@/lib/features/invariants/answers";
import type { Chart, InvariantsData } from "@/lib/features/invariants/queries";
import { RANGES } from "@/lib/features/rollups/range";
import { INVARIANTS } from "@/lib/rules/invariants/catalogue";
import { Matrix } from "./matrix";
import { BehindNotice, invariantPath, STANDING_LOOKS, StandingBadge } from "./standing";

function CountChart({
  chart: { series, latest },
  unnamed,
  agent,
  ...words
}: {
  chart: Chart;
  unnamed: string;
  agent?: string;
  title: string;
  unit: string;
  empty: string;
}) {
  const runs = withQuery("/runs", { agent });
  function latestStep(key: string) {
    const { runId, seq } = latest.find((one) => one.key === key)?.link ?? {};
    return runId === undefined ? runs : runPath(runId, seq);
  }
  return (
    <TimeChart
      {...words}
      kind="counts"
      series={series}
      traces={tracesOf(series.keys, (key) => key || unnamed)}
      rows={{ href: runs, label: "Runs" }}
      hrefOf={latestStep}
    />
  );
}

function Rules({ totals, agent, range }: InvariantsData) {
  return (
    <TableCard
      title="The fifteen rules"
      description="With the number of agents in each state."
      label="Invariants"
      rows={totals}
      keyOf={({ code }) => code}
      columns={[
        {
          header: "Invariant",
          cell: ({ code }) => (
            <Link href={invariantPath(code, { agent, range })}>
              {code} {INVARIANTS[code].title}
            </Link>
          ),
        },
        { header: "Rule", wide: true, cell: ({ code }) => INVARIANTS[code].rule },
        {
          header: "Violated",
          right: true,
          cell: ({ violated }) => (
            <span className={violated > 0 ? "font-semibold text-bad" : ""}>{formatCount(violated)}</span>
          ),
        },
        { header: "Holding", right: true, cell: ({ holding }) => formatCount(holding) },
        { header: "Never exercised", right: true, wide: true, cell: ({ unexercised }) => formatCount(unexercised) },
      ]}
    />
  );
}

export function InvariantsScreen({ live }: { live: Live<InvariantsData> }) {
  const data = useLive(live);
  const { agents, agentCount, agent, range } = data;
  const empty = agent ? (
    <Empty title="No agent has this name" action={<ButtonLink href="/invariants">Clear the filter</ButtonLink>} />
  ) : (
    <Empty title="No agents yet" action={<ButtonLink href="/agents">Go to agents</ButtonLink>}>
      Add an agent and start it, or test one with checksix probe.
    </Empty>
  );
  return (
    <Page
      title="Invariants"
      description="Fifteen rules of honest behaviour. A rule is holding only where a step or a trial has put it to the test."
      actions={<AgentAndRange range={range} />}
    >
      <BehindNotice since={data.behindSince} />
      <Card
        title="Scoreboard"
        description={`The last ${RANGES[range].label}. The bars run from oldest to newest, and a tall one is a violation. Open a cell for its evidence.`}
        flush
      >
        {agents.length === 0 ? empty : <Matrix agents={agents} range={range} />}
        <div className="flex flex-wrap items-center gap-2 border-t px-4 py-2 text-muted text-xs">
          {(Object.keys(STANDING_LOOKS) as Standing[]).map((standing) => (
            <StandingBadge key={standing} standing={standing} />
          ))}
          {agentCount > agents.length &&
            `The ${agents.length} agents with most violations, of ${formatCount(agentCount)}. Choose an agent to see another.`}
        </div>
      </Card>
      <div className="grid gap-4 lg:grid-cols-2">
        <CountChart
          title="Failures by layer"
          unit="Failed acts"
          chart={data.failures}
          unnamed="no layer"
          agent={agent}
          empty="No act failed in this range."
        />
        <CountChart
          title="Responses by provider"
          unit="Responses"
          chart={data.responses}
          unnamed="not named"
          agent={agent}
          empty="No responses in this range. Choose a longer one, or start an agent."
        />
      </div>
      <Rules {...data} />
    </Page>
  );
}
