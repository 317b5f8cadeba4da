"use client";
import { useCan } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { optionsOf } from "@/components/ui/field";
import { AgentFilter, Filters, SelectFilter, TextFilter } from "@/components/ui/filters";
import { formatCount, plural } from "@/components/ui/format";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { EmptyPage } from "@/components/ui/pager";
import { RoleButton } from "@/components/ui/role-button";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Queue } from "@/lib/features/reviews/queries";
import { BulkDialog, LeftAsTheyWere } from "./bulk-dialog";
import { type IsForFilter, Key, KeysHelp, useIsForFilter, useKeys } from "./keys";
import { MutesCard } from "./mutes-card";
import { QueueList } from "./queue-list";
import { ReviewItem } from "./review-item";
import { useTriage } from "./use-triage";
import { useUndo } from "./use-undo";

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
  const filtered = useUrlParams().isFiltered;
  return (
    <Card>
      <EmptyPage
        title={filtered ? "No review matches" : "Nothing waits for review"}
        action={
          <ButtonLink href={filtered ? "/reviews" : "/runs"}>
            {filtered ? "Show the whole queue" : "Look through runs"}
          </ButtonLink>
        }
      >
        Holds and flags appear here as they happen. To measure what the checks miss, flag a step from its run, or set
        sampleRate in the policy.
      </EmptyPage>
    </Card>
  );
}

function Triage({ queue, isForFilter }: { queue: Queue; isForFilter: IsForFilter }) {
  const triage = useTriage(queue.rows);
  const last = useUndo(triage.unsettle);
  const { rows, cursor, selected, toggle } = triage;
  const canAct = useCan("operator");
  useKeys(
    {
      j: () => triage.move(1),
      k: () => triage.move(-1),
      ...(canAct && { x: () => toggle(cursor), X: triage.toggleAll }),
    },
    isForFilter,
  );
  if (cursor === undefined) return <NothingListed />;
  const holds = queue.rows.filter(({ clock }) => clock !== undefined).length;
  return (
    <div className="grid items-start gap-3 lg:grid-cols-[22rem_minmax(0,1fr)]">
      <div className="col-span-full empty:hidden">
        <FailureNotice failure={last.failure} />
        {last.result && <LeftAsTheyWere result={last.result} />}
      </div>
      <Card flush className="overflow-hidden lg:sticky lg:top-17">
        <div className="flex h-11 items-center gap-2 overflow-x-auto border-b px-2">
          {holds > 0 && (
            <Button small className="border-waiting! text-waiting" onClick={triage.goToHold}>
              {plural(holds, "hold")} <Key name="h" />
            </Button>
          )}
          <RoleButton small needs="operator" variant="quiet" onClick={triage.toggleAll}>
            {selected.length > 0 ? "Select none" : "Select all"}
          </RoleButton>
          <BulkDialog selected={selected} reviewers={queue.reviewers} onDone={triage.settle} />
          {selected.length === 0 && <Pages next={queue.next} />}
          {canAct && last.isOffered && (
            <Button small variant="quiet" className="ml-auto" disabled={last.isBusy} onClick={last.undo}>
              Undo <Key name="u" />
            </Button>
          )}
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
      />
    </div>
  );
}

export function ReviewsScreen({ live, checks }: { live: Live<Queue>; checks: string[] }) {
  const queue = useLive(live);
  const isForFilter = useIsForFilter();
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
      <Triage key={live.url} queue={queue} isForFilter={isForFilter} />
    </Page>
  );
}
