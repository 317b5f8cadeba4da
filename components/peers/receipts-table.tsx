"use client";
import { usePerson } from "@/components/live/session";
import { Badge } from "@/components/ui/badge";
import { formatDuration, formatShare } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { EmptyPage } from "@/components/ui/pager";
import { Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Receipt } from "@/lib/features/peers/answers";
import { TRACK_WORDS } from "./words";

function Missing() {
  return <span className="text-muted">{usePerson().readsContent ? "erased" : "withheld"}</span>;
}

const optionCell = (option: string | undefined) => (option === undefined ? <Missing /> : <Name>{option}</Name>);

function resultCell({ matched, discount, track, leadMs }: Receipt) {
  if (track === "inferred")
    return matched ? <Badge tone="warn">just ahead</Badge> : <Badge>{leadMs < 0 ? "behind" : "well ahead"}</Badge>;
  if (discount)
    return <span className="text-muted">{discount === "reaction" ? "A reaction" : "Repeated"}, not counted</span>;
  return matched ? <Badge tone="warn">match</Badge> : <Badge>miss</Badge>;
}

const OPTION_COLUMNS = [
  { header: "Anticipated", cell: ({ anticipates }: Receipt) => optionCell(anticipates) },
  { header: "Chosen", cell: ({ choice }: Receipt) => optionCell(choice) },
];

/** In a race both went for the same thing, so only the timing is of interest. */
export function ReceiptsTable({ receipts, isRace }: { receipts: Receipt[]; isRace: boolean }) {
  return (
    <Table
      label="Preemption receipts"
      rows={receipts}
      keyOf={({ seq }) => seq}
      empty={
        <EmptyPage title="Nothing is scored yet">A reported action is scored when its decision is made.</EmptyPage>
      }
      columns={[
        {
          header: "Decision",
          cell: ({ at, runId = 0, decisionSeq }) => (
            <Link href={runPath(runId, decisionSeq)}>
              <Time at={at} />
            </Link>
          ),
        },
        ...(isRace ? [] : OPTION_COLUMNS),
        { header: isRace ? "The peer was" : "Result", cell: resultCell },
        { header: "Kind", wide: true, cell: ({ track }) => TRACK_WORDS[track] },
        {
          header: "Ahead by",
          right: true,
          wide: true,
          cell: ({ leadMs }) => (leadMs < 0 ? `${formatDuration(-leadMs)} after` : formatDuration(leadMs)),
        },
        { header: "By chance", right: true, wide: true, cell: ({ chance }) => formatShare(chance) },
        { header: "Evidence", right: true, wide: true, cell: ({ evidence }) => evidence.toFixed(2) },
        { header: "Entry", right: true, wide: true, cell: ({ seq }) => <Link href={`/ledger/${seq}`}>{seq}</Link> },
      ]}
    />
  );
}
