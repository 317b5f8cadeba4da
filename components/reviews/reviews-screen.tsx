"use client";
import { useCan } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { optionsOf } from "@/components/ui/field";
import { AgentFilter, Filters, SelectFilter, TextFilter } from "@/components/ui/filters";
import { formatCount, plural } from "@/components/ui/format";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Queue } from "@/lib/features/reviews/queries";
import { BulkDialog } from "./bulk-dialog";
import { Key, KeysHelp, useKeys } from "./keys";
import { MutesCard } from "./mutes-card";
import { QueueList } from "./queue-list";
import { ReviewItem } from "./review-item";
import { useTriage } from "./use-triage";

const VIEWS = optionsOf({ muted: "Muted", closed: "Closed", unreviewed: "Unreviewed" });
const AGE_OPTIONS = optionsOf({
  "under-1h": "Under an hour",
  "under-1d": "Under a day",
  "over-1h": "Over an hour",
  "over-1d": "Over a day",
  "over-7d": "Over a week",
});

function Pages({ next }: Pick<Queue, "next">) {
  const { params, hrefWith } = useUrlParams();
  return (
    <>
      {params.has("after") && (
        <ButtonLink small href={hrefWith({ after: null, item: null })}>
          First page
        </ButtonLink>
      )}
      {next && (
        <ButtonLink small href={hrefWith({ after: next, item: null })}>
          Next page
        </ButtonLink>
      )}
    </>
  );
}

function NothingListed() {
  const filtered = useUrlParams().params.size > 0;
  return (
    <Card>
      <Empty
        title={filtered ? "No review matches" : "Nothing waits for review"}
        action={
          <ButtonLink href={filtered ? "/reviews" : "/runs"}>
            {filtered ? "Show the whole queue" : "Look through runs"}
          </ButtonLink>
        }
      >
        Holds and flags appear here as they happen. To measure what the checks miss, flag a step from its run, or set
        sampleRate in the policy.
      </Empty>
    </Card>
  );
}

function Triage({ queue, opened }: { queue: Queue; opened: string | undefined }) {
  const triage = useTriage(queue.rows, opened);
  const { rows, cursor, selected, toggle } = triage;
  const canAct = useCan("operator");
  useKeys({
    j: () => triage.move(1),
    k: () => triage.move(-1),
    ...(canAct && { x: () => toggle(cursor), X: triage.toggleAll }),
  });
  if (cursor === undefined) return <NothingListed />;
  const holds = queue.rows.filter(({ clock }) => clock !== undefined).length;
  return (
    <div className="grid items-start gap-3 lg:grid-cols-[22rem_minmax(0,1fr)]">
      <Card flush className="overflow-hidden lg:sticky lg:top-17">
        <div className="flex h-11 items-center gap-2 overflow-x-auto border-b px-2">
          {holds > 0 && (
            <Button small className="border-waiting! text-waiting" onClick={triage.goToHold}>
              {plural(holds, "hold")} <Key name="h" />
            </Button>
          )}
          {canAct && (
            <Button small variant="quiet" onClick={triage.toggleAll}>
              {selected.length > 0 ? "Select none" : "Select all"}
            </Button>
          )}
          <BulkDialog selected={selected} reviewers={queue.reviewers} onDone={triage.settle} />
          {selected.length === 0 && <Pages next={queue.next} />}
        </div>
        <QueueList
          rows={rows}
          cursor={cursor}
          selection={canAct ? { ids: new Set(selected.map(({ id }) => id)), toggle } : undefined}
          onOpen={triage.open}
        />
      </Card>
      <ReviewItem
        key={cursor}
        id={cursor}
        reviewers={queue.reviewers}
        onDecided={(verdict) => triage.settle([cursor], verdict)}
        onCorrected={(verdict) => triage.relabel(cursor, verdict)}
      />
    </div>
  );
}

export function ReviewsScreen({ live, opened, checks }: { live: Live<Queue>; opened?: string; checks: string[] }) {
  const queue = useLive(live);
  const { holds, flags, muted } = queue.counts;
  const waiting = `${plural(holds, "hold")} and ${plural(flags, "flag")} waiting${muted > 0 ? `, ${formatCount(muted)} muted` : ""}.`;
  return (
    <Page title="Reviews" description={waiting} actions={<KeysHelp />}>
      <Filters>
        <SelectFilter name="view" label="State" any="Open" options={VIEWS} />
        <SelectFilter name="kind" label="Kind" options={["hold", "flag", "sample"]} />
        <AgentFilter />
        <SelectFilter name="check" label="Check" options={checks} />
        <SelectFilter name="age" label="Age" options={AGE_OPTIONS} />
        <SelectFilter name="assignee" label="Assignee" options={queue.reviewers} />
        <TextFilter name="peer" label="Peer" />
      </Filters>
      {queue.holdsLeftOut > 0 && (
        <Notice tone="waiting">
          The holds nearest their deadline are listed, with {formatCount(queue.holdsLeftOut)} more behind them. Filter
          to find one.
        </Notice>
      )}
      {queue.view === "muted" && <MutesCard mutes={queue.mutes} />}
      <Triage key={`${live.url} ${opened}`} queue={queue} opened={opened} />
    </Page>
  );
}
