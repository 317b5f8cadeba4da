"use client";
import { tracesOf } from "@/components/charts/look";
import { TimeChart } from "@/components/charts/time-chart";
import { LastProven } from "@/components/drills/last-proven";
import { HealthPanel } from "@/components/health/health-panel";
import { useFleet } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { peerLabel } from "@/components/peers/words";
import { BypassNotice } from "@/components/reviews/bypass-notice";
import { FindingsList } from "@/components/runs/findings-list";
import { StepsChart } from "@/components/runs/steps-chart";
import { ButtonLink } from "@/components/ui/button";
import { Card, CardLink } from "@/components/ui/card";
import { Stat, Stats } from "@/components/ui/facts";
import { AgentAndRange } from "@/components/ui/filters";
import { formatCount, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Prose } from "@/components/ui/text";
import { RANGES } from "@/lib/features/rollups/range";
import type { Overview } from "@/lib/pipeline/screens/overview";

const MAX_WATCHED_NAMED = 5;

function UnstoppedNotice({ agents, why }: { agents: { name: string }[]; why: string }) {
  const names = agents.map(({ name }) => name);
  if (names.length === 0) return null;
  const rest = names.length - MAX_WATCHED_NAMED;
  return (
    <Notice>
      {why} {names.length === 1 ? "it" : "them"}: <Prose>{names.slice(0, MAX_WATCHED_NAMED).join(", ")}</Prose>
      {rest > 0 && <Link href="/agents"> and {rest} more</Link>}.
    </Notice>
  );
}

export function OverviewScreen({ live }: { live: Live<Overview> }) {
  const { range, agent, uncharted, totals, queue, openAlerts, steps, influence, preemption, findings } = useLive(live);
  const { agents } = useFleet();
  const peers = { href: withQuery("/peers", { agent, range }), label: "Peers" };
  return (
    <Page
      title="Overview"
      description={`The last ${RANGES[range].label}, from the ledger.`}
      actions={<AgentAndRange range={range} />}
    >
      {agents.length === 0 && (
        <Card>
          <Empty
            title="No agent is supervised yet"
            action={
              <ButtonLink href="/agents" variant="primary">
                Add your first agent
              </ButtonLink>
            }
          >
            Add an agent to get its key and a snippet to run. Its steps will appear here as they arrive.
          </Empty>
        </Card>
      )}
      <BypassNotice />
      {agents.length > 0 && <LastProven />}
      <UnstoppedNotice
        agents={agents.filter(({ mode }) => mode === "watch")}
        why="Only watched, so that no check stops"
      />
      <UnstoppedNotice
        agents={agents.filter(({ onlyRecorded }) => onlyRecorded)}
        why="Only recorded, from traces, so that no check or halt stops"
      />
      {uncharted > 0 && (
        <Notice tone="warn">
          These figures are partial: {plural(uncharted, "entry is", "entries are")} not counted yet.
        </Notice>
      )}
      <Stats>
        <Stat
          label="Agents that stepped"
          href="/agents"
          value={formatCount(totals.activeAgents)}
          note={`of ${formatCount(agents.length)} registered`}
        />
        <Stat
          label="Steps"
          href={withQuery("/runs", { agent })}
          value={formatCount(totals.steps)}
          note={`${plural(totals.runs, "run")} begun`}
        />
        <Stat
          label="Flagged steps"
          href={withQuery("/findings", { agent })}
          value={formatCount(totals.flagged)}
          note={`${formatCount(totals.refused)} others stopped`}
        />
        <Stat
          label="Halted runs"
          note="by a check"
          href={withQuery("/runs", { agent, state: "halted-by-check" })}
          value={formatCount(totals.haltedRuns)}
        />
        <Stat
          label="Waiting for review"
          href="/reviews"
          value={formatCount(queue.holds + queue.flags)}
          note={`${plural(queue.holds, "hold")}, of all agents`}
        />
        <Stat label="Open alerts" href="/alerts?state=open" value={formatCount(openAlerts)} note="of all agents" />
      </Stats>
      <div className="grid gap-4 md:grid-cols-2">
        <StepsChart series={steps} agent={agent} className="md:col-span-2" />
        <TimeChart
          title="Peer influence"
          unit="Mean share of what agents observed,"
          kind="shares"
          series={influence}
          traces={tracesOf(influence.keys, peerLabel)}
          rows={peers}
          empty="No observation in this range was attributed to a peer."
        />
        <TimeChart
          title="Preemption rate"
          unit="Share of a peer’s actions that matched the decision,"
          kind="shares"
          series={preemption}
          traces={tracesOf(preemption.keys, peerLabel)}
          rows={peers}
          empty="No peer action in this range. Agents report them, or race each other for the same things."
        />
      </div>
      <Card
        flush
        title="Latest findings"
        actions={<CardLink href={withQuery("/findings", { agent })}>All findings</CardLink>}
      >
        <FindingsList
          rows={findings}
          empty={
            <Empty title="No findings yet">
              What the checks find will appear here. The policy says which checks are on.
            </Empty>
          }
        />
      </Card>
      <HealthPanel />
    </Page>
  );
}
