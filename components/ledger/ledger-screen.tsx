"use client";
import { Pause, Play } from "lucide-react";
import { useRef } from "react";
import { type Live, useLive } from "@/components/live/use-live";
import { ReportLink } from "@/components/report/report-link";
import { StepBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { optionsOf } from "@/components/ui/field";
import { AgentFilter, Filters, SelectFilter, TextFilter } from "@/components/ui/filters";
import { plural } from "@/components/ui/format";
import { Link, NameLink } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Code, Name, Prose, Sentence } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { useUrlParams } from "@/components/ui/use-url-params";
import { LAYERS } from "@/lib/base/layers";
import type { LedgerPage } from "@/lib/features/records/queries";
import type { EntrySubject } from "@/lib/ledger/kinds";
import { OUTCOMES, REASONS, STAGES } from "@/lib/rules/vocabulary";
import { DownloadLink } from "./download";
import { LedgerSettings } from "./ledger-settings";
import { BackwardsPeriodNotice, TimeFilter } from "./time-filter";
import { ProofButtons } from "./verify";

const SUBJECTS: Record<"step" | EntrySubject, string> = {
  step: "Steps",
  permit: "Lapsed permits",
  run: "Reopened runs",
  halt: "Halts",
  tripwire: "Tripwires",
  instance: "Instances",
  probe: "Probes",
  drill: "Drills",
  drill_schedule: "Drill schedules",
  review: "Reviews",
  provenance: "Provenance",
  preemption: "Pre-emptions",
  contest: "Contests",
  surface: "Prediction surfaces",
  verification: "Verified peers",
  commitment: "Commitments",
  draw: "Draws",
  invariant: "Invariant trials",
  agent: "Agents",
  key: "Keys",
  policy: "Policies",
  backtest: "Backtests",
  upstream: "Upstreams",
  person: "People",
  invitation: "Invitations",
  token: "Tokens",
  alert: "Alerts resolved by hand",
  destination: "Alert destinations",
  slack: "Slack",
  content: "Erasures",
  retention: "Retention",
  checkpoint_webhook: "Checkpoint webhook",
  secret: "The secret",
  store: "The store",
};

function EntriesTable({ leaves, searchedAll }: { leaves: LedgerPage["leaves"]; searchedAll: boolean }) {
  return (
    <TableCard
      label="Table of entries"
      rows={leaves}
      keyOf={({ seq }) => seq}
      empty={
        searchedAll ? (
          <EmptyPage title="No entry matches">Widen the filters.</EmptyPage>
        ) : (
          <Empty title="No match so far">Search further back, or narrow the time.</Empty>
        )
      }
      columns={[
        {
          header: "Entry",
          cell: ({ seq, at }) => (
            <>
              <Link href={`/ledger/${seq}`} className="link inline-block min-w-6">
                {seq}
              </Link>
              <div className="text-muted text-xs md:hidden">
                <Time at={at} />
              </div>
            </>
          ),
        },
        { header: "Time", wide: true, cell: ({ at }) => <Time at={at} /> },
        {
          header: "What",
          cell: ({ kind, stage, tool, summary }) => (
            <>
              <Prose className="line-clamp-2 font-mono text-xs">
                {[stage ?? kind, tool].filter(Boolean).join(" ")}
              </Prose>
              {summary && <Sentence className="block max-w-md text-muted text-xs">{summary}</Sentence>}
            </>
          ),
        },
        { header: "By", wide: true, cell: ({ actor }) => <Name>{actor}</Name> },
        {
          header: "Run",
          wide: true,
          cell: ({ run, runId, seq }) =>
            run !== undefined && runId !== undefined && <NameLink href={runPath(runId, seq)} name={run} />,
        },
        {
          header: "Outcome",
          cell: (leaf) => leaf.kind === "step" && <StepBadge outcome={leaf.outcome} traced={leaf.facts?.traced} />,
        },
        {
          header: "Reason",
          wide: true,
          cell: ({ reason, layer }) => (
            <span className="whitespace-nowrap">
              <Code>{[reason, layer && `layer: ${layer}`].filter(Boolean).join(", ")}</Code>
            </span>
          ),
        },
      ]}
    />
  );
}

export function LedgerScreen({ live }: { live: Live<LedgerPage> }) {
  const { head, leaves, next, cutShort, webhook, retentionDays } = useLive(live);
  const { params, hrefWith } = useUrlParams();
  const { before, ...filter } = Object.fromEntries(params);
  const filters = useRef<HTMLFormElement>(null);
  const exportAs = (format: string) => withQuery("/v1/ledger/export", { ...filter, format });
  return (
    <Page
      title="Ledger"
      description={
        <>
          {plural(head.size, "entry", "entries")}, tamper-evident. Root <Code>{head.root}</Code>
        </>
      }
      actions={
        <>
          {before ? (
            <ButtonLink href={hrefWith({})}>
              <Play aria-hidden />
              Follow live
            </ButtonLink>
          ) : (
            <ButtonLink href={hrefWith({ before: head.size + 1 })}>
              <Pause aria-hidden />
              Pause
            </ButtonLink>
          )}
          <DownloadLink href={exportAs("jsonl")} filters={filters}>
            JSON Lines
          </DownloadLink>
          <DownloadLink href={exportAs("csv")} filters={filters}>
            CSV
          </DownloadLink>
          <ProofButtons />
          <ReportLink />
        </>
      }
    >
      <form ref={filters}>
        <Filters>
          <TextFilter name="text" label="Search text" />
          <TextFilter name="run" label="Run id" />
          <TextFilter name="person" label="Person" />
          <AgentFilter />
          <SelectFilter name="kind" label="Kind" options={optionsOf(SUBJECTS)} />
          <SelectFilter name="stage" label="Stage" options={STAGES} />
          <SelectFilter name="outcome" label="Outcome" options={OUTCOMES} />
          <SelectFilter name="reason" label="Reason" options={REASONS} />
          <SelectFilter name="layer" label="Layer at fault" any="Any layer" options={LAYERS} />
          <TimeFilter name="from" label="From" />
          <TimeFilter name="to" label="To" />
        </Filters>
      </form>
      <BackwardsPeriodNotice />
      {cutShort && next !== null && (
        <Notice tone="warn" link={{ href: hrefWith({ before: next }), label: "Search further back" }}>
          Searched back to entry {next}. There may be older matches; a download covers them all.
        </Notice>
      )}
      <EntriesTable leaves={leaves} searchedAll={!cutShort} />
      <Pager next={next} />
      <LedgerSettings webhook={webhook} retentionDays={retentionDays} />
    </Page>
  );
}
