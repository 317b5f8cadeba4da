"use client";
import { useState } from "react";
import { useSource } from "@/components/live/use-live";
import { StepItem } from "@/components/runs/step-item";
import { Badge } from "@/components/ui/badge";
import { Card, CardNote } from "@/components/ui/card";
import { plural } from "@/components/ui/format";
import { AgentLink, Link } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import type { StepView } from "@/lib/features/runs/step-view";
import { BallotCard } from "./ballot-card";
import { DecisionBar, type DecisionEvents } from "./decision-bar";
import { useHeldStep } from "./held-step";
import { HistoryCard } from "./history-card";
import { ItemActions } from "./item-actions";
import { headlineOf, KindBadge, TimeLeft } from "./row-parts";
import { RunsCard } from "./runs-card";
import { SubjectCard } from "./subject-card";

function Steps({ title, steps, none }: { title: string; steps: StepView[]; none: string }) {
  return (
    <Card flush title={title}>
      {steps.length === 0 ? (
        <CardNote>{none}</CardNote>
      ) : (
        <ol className="divide-y">
          {steps.map((step) => (
            <StepItem key={step.leaf.seq} step={step} focused={false} />
          ))}
        </ol>
      )}
    </Card>
  );
}

function Heading({ page: { row, runs, repeats, mutedUntil } }: { page: ReviewPage }) {
  return (
    <div className="flex flex-col gap-1">
      <div className="flex flex-wrap items-center gap-2">
        <KindBadge row={row} />
        <h2 className="min-w-0 max-w-full font-semibold text-base">
          <Name>{headlineOf(row)}</Name>
        </h2>
        {row.assignee && <Badge>for {row.assignee}</Badge>}
        {mutedUntil && (
          <Badge>
            muted until <Time at={mutedUntil} />
          </Badge>
        )}
        <span className="ml-auto">{row.clock && <TimeLeft clock={row.clock} />}</span>
      </div>
      <p className="text-muted text-xs leading-6">
        <AgentLink name={row.agent} />
        {row.run !== null && (
          <>
            , run <Name>{row.run}</Name>
            {runs > 1 && ` and ${plural(runs - 1, "other")}`}
          </>
        )}
        . <Link href={withQuery("/reviews", { item: row.id })}>Link to this item</Link>.
        {row.count > 1 &&
          ` This is the first of ${plural(row.count, "step")} with this finding, and a label covers them all.`}
        {row.count > 1 && runs <= 1 && " Latest:"}
        {runs <= 1 &&
          repeats.map(({ seq, at, runId }) => (
            <Link
              key={seq}
              href={runId === null ? `/ledger/${seq}` : runPath(runId, seq)}
              className="link ml-2 inline-block"
            >
              <Time at={at} />
            </Link>
          ))}
      </p>
    </div>
  );
}

type ItemProps = { reviewers: string[] } & DecisionEvents;

function Item({ page, reviewers, onShowWhole, ...events }: { page: ReviewPage; onShowWhole(): void } & ItemProps) {
  const { row, subject, ballot, before, after, history } = page;
  const held = useHeldStep(page);
  // The way to a hold's buttons leads past all that they would permit.
  const decision = <DecisionBar page={page} held={held} {...events} />;
  return (
    <article aria-label="Review" className="flex min-w-0 flex-col gap-3">
      <Card>
        <div className="flex flex-col gap-3">
          <Heading page={page} />
          {row.kind !== "hold" && decision}
          <ItemActions page={page} reviewers={reviewers} />
        </div>
      </Card>
      {subject && (
        // On a phone there is room for one card at a time, so the evidence comes before the buttons.
        <div className={row.kind === "hold" ? undefined : "max-md:order-first"}>
          <SubjectCard subject={subject} held={held} onShowWhole={onShowWhole}>
            {row.kind === "hold" && decision}
          </SubjectCard>
        </div>
      )}
      {ballot && <BallotCard row={row} ballot={ballot} approvable={Boolean(held?.fields)} />}
      {page.runs > 1 && <RunsCard page={page} />}
      {history.length > 0 && <HistoryCard history={history} />}
      {subject ? (
        <div className="grid items-start gap-3 2xl:grid-cols-2">
          <Steps title="The steps before" steps={before} none="The run began here." />
          <Steps title="What the agent did next" steps={after} none="Nothing yet." />
        </div>
      ) : (
        <Steps title="The run, from its start. No check flagged it" steps={after} none="Its steps are gone." />
      )}
    </article>
  );
}

/** One review: the decision, with its evidence. Give it the id as its key, so that nothing carries over to the next. */
export function ReviewItem({ id, ...props }: { id: string } & ItemProps) {
  const [whole, setWhole] = useState(false);
  const { data: page, error } = useSource("review", { id, whole: whole ? 1 : null });
  if (!page) {
    return (
      <Card>
        {error ? (
          <Empty title="This item could not be read">It may not exist. Choose another, or reload the page.</Empty>
        ) : (
          <p className="h-28 text-muted">Reading the evidence…</p>
        )}
      </Card>
    );
  }
  return <Item page={page} onShowWhole={() => setWhole(true)} {...props} />;
}
