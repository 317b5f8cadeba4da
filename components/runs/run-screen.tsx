"use client";
import { HaltButton } from "@/components/halts/kill-switch";
import { EraseRun } from "@/components/ledger/erase-run";
import { type Live, useLive } from "@/components/live/use-live";
import { sentenceOf } from "@/components/reviews/history-card";
import { Badge, RecordedBadge, WatchedBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatActor, plural } from "@/components/ui/format";
import { AgentLink, Link, NameLink } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Page } from "@/components/ui/page";
import { Name, Prose, Sentence } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReviewLink } from "@/lib/features/runs/entry-reviews";
import { isKind } from "@/lib/ledger/leaf";
import type { Timeline, TimelineItem } from "@/lib/pipeline/screens/timeline";
import { ReviewLinks, reviewPath } from "./review-links";
import { RunBudget } from "./run-budget";
import { RunNotices } from "./run-notices";
import { StepItem } from "./step-item";

function EventItem({ leaf, note, reviews = [] }: NonNullable<TimelineItem["event"]> & { reviews?: ReviewLink[] }) {
  const isOfReview = isKind(leaf, "review.*") && !isKind(leaf, "review.muted", "review.unmuted");
  return (
    <li className="flex flex-wrap items-center gap-x-2 px-4 py-2 text-muted text-xs">
      {leaf.kind === "upstream.failed" && <Badge tone="bad">model call failed</Badge>}
      <Link href={`/ledger/${leaf.seq}`} className="link py-1 font-mono">
        {leaf.kind}
      </Link>
      {isOfReview ? (
        <Link href={reviewPath(leaf.facts.id)} className="link py-1">
          <Sentence>{sentenceOf(leaf)}</Sentence>
        </Link>
      ) : (
        !leaf.actor.startsWith("agent:") && (
          <span>
            by <Name>{formatActor(leaf.actor)}</Name>
          </span>
        )
      )}
      {note && <Prose className="text-ink">{note}</Prose>}
      <ReviewLinks reviews={reviews} />
      <span className="ml-auto">
        <Time at={leaf.at} />
      </span>
    </li>
  );
}

const runLink = ({ id, name }: { id: number; name: string }) => (
  <NameLink key={id} href={runPath(id)} className="link ml-2" name={name} />
);

export function RunScreen({ live }: { live: Live<Timeline> }) {
  const { run, limits, watched, contests, reviews, children, conversation, cycles, focus, isFirstPage, next } =
    useLive(live);
  const { parent } = run;
  const description = (
    <>
      A run of <AgentLink name={run.agent} />, begun <Time at={run.startedAt} />, with {plural(run.steps, "step")}.{" "}
      {run.isTraced ? <RecordedBadge /> : watched && <WatchedBadge />}
      {parent && <p className="mt-1">It draws on the budget of its parent:{runLink(parent)}</p>}
      {!parent && run.parentId !== null && (
        <p className="mt-1">Another team handed it over, and it draws on their budget.</p>
      )}
      {conversation && (
        <p className="mt-1">
          It is part of a conversation of {plural(conversation.turns, "turn")}, with one budget. The kill switch halts
          them together.{" "}
          <span className="block">
            {conversation.previous && (
              <Link href={runPath(conversation.previous.id)} className="link mr-2 whitespace-nowrap">
                Previous turn
              </Link>
            )}{" "}
            {conversation.next && (
              <Link href={runPath(conversation.next.id)} className="link whitespace-nowrap">
                Next turn
              </Link>
            )}
          </span>
        </p>
      )}
      {children.length > 0 && <p className="mt-1 leading-6">Its totals include its children:{children.map(runLink)}</p>}
    </>
  );
  return (
    <Page
      title={<Prose>{run.name}</Prose>}
      description={description}
      actions={
        <>
          <ButtonLink href={`${runPath(run.id)}/task`}>See the whole task</ButtonLink>
          <EraseRun agent={run.agent} run={run.name} inConversation={Boolean(conversation)} />
          <HaltButton scope={{ kind: "run", agent: run.agent, run: run.name }} label="Halt this run" />
        </>
      }
    >
      <RunNotices run={run} contests={contests} />
      <RunBudget run={run} limits={limits} conversation={conversation} />
      {!isFirstPage && (
        <ButtonLink href={runPath(run.id)} className="self-start">
          From the first step
        </ButtonLink>
      )}
      {cycles.map(({ number, items }) => (
        <Card
          key={(items[0]?.step ?? items[0]?.event)?.leaf.seq}
          flush
          title={number === null ? "Outside a cycle" : `Cycle ${number}`}
        >
          <ol className="divide-y">
            {items.map(({ step, event }) =>
              step ? (
                <StepItem
                  key={step.leaf.seq}
                  step={step}
                  focused={step.leaf.seq === focus}
                  reviews={reviews[step.leaf.seq]}
                />
              ) : (
                <EventItem key={event.leaf.seq} {...event} reviews={reviews[event.leaf.seq]} />
              ),
            )}
          </ol>
        </Card>
      ))}
      {next !== null && (
        <div className="flex justify-end gap-2">
          <ButtonLink href={withQuery(runPath(run.id), { after: next })}>Later steps</ButtonLink>
          <ButtonLink href={runPath(run.id, run.lastSeq)}>Latest step</ButtonLink>
        </div>
      )}
    </Page>
  );
}
