"use client";
import clsx from "clsx";
import type { ReactNode } from "react";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { Card, CardNote } from "@/components/ui/card";
import { plural } from "@/components/ui/format";
import { AgentLink, Link, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TableCard } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Task, TaskEvent } from "@/lib/features/peers/task-screen";

function sentenceOf({ kind, agent, from, tool, injected }: TaskEvent): ReactNode {
  const [who, other] = [<Name key="who">{agent}</Name>, from && <Name key="from">{from}</Name>];
  const what = tool && <Name>{tool}</Name>;
  if (kind === "handoff")
    return (
      <>
        {other} handed over to {who}
      </>
    );
  if (kind === "words")
    return (
      <>
        {who} read {injected ? "an injection in " : ""}the words of {other}
      </>
    );
  if (kind === "call")
    return (
      <>
        {who} asked for {what}
        {injected && ", following an injection"}
      </>
    );
  if (kind === "response") return <>{who} responded</>;
  return (
    <>
      {who} read {injected ? "an injection" : "text"} from {other || what || "outside"}
    </>
  );
}

/** A line down for each agent, with a dot where the event happened and an arrow from whoever it came from. */
function Lanes({ agents, event }: { agents: string[]; event: TaskEvent }) {
  const middleOf = (agent: string) => (100 * (agents.indexOf(agent) + 0.5)) / agents.length;
  const [to, isBetween] = [middleOf(event.agent), event.kind === "handoff" || event.kind === "words"];
  const from = isBetween ? middleOf(event.from ?? event.agent) : event.kind === "outside" ? 0 : to;
  return (
    <div aria-hidden className={clsx("relative", event.onPath ? "text-bad" : "text-edge")}>
      {agents.map((agent) => (
        <span key={agent} className="absolute inset-y-0 border-l" style={{ left: `${middleOf(agent)}%` }} />
      ))}
      <span
        className={clsx(
          "absolute top-1/2 -mt-px border-current border-t-2",
          event.kind !== "handoff" && "border-dotted",
        )}
        style={{ left: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%` }}
      />
      <span
        className={clsx(
          "absolute top-1/2 size-2.5 -translate-1/2 bg-current",
          from === to ? "rounded-full" : "[clip-path:polygon(0_0,100%_50%,0_100%)]",
          from > to && "rotate-180",
        )}
        style={{ left: `${to}%` }}
      />
    </div>
  );
}

function Diagram({ agents, events }: { agents: string[]; events: TaskEvent[] }) {
  const columns = { gridTemplateColumns: `min(40%, ${8 * agents.length}rem) minmax(0, 1fr)` };
  return (
    <>
      <div aria-hidden className="grid border-b px-4 py-2" style={columns}>
        <div className="flex items-end text-xs">
          {agents.map((agent) => (
            <span key={agent} className="flex min-w-0 flex-1 justify-center">
              <Name className="max-h-28 text-center max-md:[writing-mode:vertical-rl]">{agent}</Name>
            </span>
          ))}
        </div>
      </div>
      <ol aria-label="What happened, oldest first">
        {events.map((event) => (
          <li
            key={`${event.seq} ${event.kind}`}
            className={clsx("grid px-4", event.onPath && "bg-bad-tint")}
            style={columns}
          >
            <Lanes agents={agents} event={event} />
            <div className="flex flex-wrap items-center gap-x-2 gap-y-1 py-2 pl-3">
              <Link href={runPath(event.runId, event.seq)} className="min-w-0 hover:underline">
                {sentenceOf(event)}
              </Link>
              {event.outcome !== "proceed" && <OutcomeBadge outcome={event.outcome} />}
              {event.onPath ? (
                <Badge tone="bad">on the path</Badge>
              ) : (
                event.kind === "call" && event.after && <Badge>after outside text</Badge>
              )}
              <span className="ml-auto text-muted text-xs max-md:hidden">
                <Time at={event.at} />
              </span>
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}

export function TaskScreen({ live }: { live: Live<Task> }) {
  const { runs, events, truncated } = useLive(live);
  const agents = [...new Set(runs.map(({ agent }) => agent))];
  const followed = events.find(({ kind, injected }) => kind === "call" && injected);
  return (
    <Page
      title="Task"
      description={`${plural(agents.length, "agent")} worked on it, in ${plural(runs.length, "run")}. Runs are linked by handoffs, or by what one agent passed to another.`}
    >
      {followed && (
        <Notice tone="bad" link={{ href: runPath(followed.runId, followed.seq), label: "Go to the call" }}>
          {sentenceOf(followed)}.{" "}
          {events.some(({ kind, onPath }) => onPath && kind !== "call")
            ? "The path that it took is marked below."
            : "The injection was read in an earlier turn."}
        </Notice>
      )}
      {truncated && <Notice tone="warn">The task is longer than is shown. Open its runs for the rest.</Notice>}
      <Card
        flush
        title="What happened"
        description="Oldest first. A solid arrow is a handoff, and a dotted one is text."
      >
        {events.length > 0 ? (
          <Diagram agents={agents} events={events} />
        ) : (
          <CardNote>No agent has called a tool or responded yet.</CardNote>
        )}
      </Card>
      <TableCard
        title="Runs"
        label="Runs of this task"
        rows={runs}
        keyOf={({ id }) => id}
        columns={[
          { header: "Run", cell: ({ id, name }) => <NameLink href={runPath(id)} name={name} /> },
          { header: "Agent", cell: ({ agent }) => <AgentLink name={agent} /> },
          {
            header: "Under the halts and budget of",
            wide: true,
            cell: ({ parentIds }) => (
              <Name>{runs.flatMap(({ id, agent }) => (parentIds.includes(id) ? agent : [])).join(", ")}</Name>
            ),
          },
        ]}
      />
    </Page>
  );
}
