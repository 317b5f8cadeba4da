"use client";
import { Badge } from "@/components/ui/badge";
import { CardNote } from "@/components/ui/card";
import { formatDuration, plural } from "@/components/ui/format";
import { NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { type Column, Table } from "@/components/ui/table";
import { Name, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { OpenPermit, Receipt, ReceiptInstance } from "@/lib/features/kill-switch/halts/answers";
import { describeForce, STATE_WORDS } from "@/lib/features/kill-switch/halts/words";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { InstanceCell, RetireButton } from "./instance-cells";
import { InstanceStateBadge } from "./instance-state";

const BESIDE_BUTTON =
  "inline-flex flex-wrap items-baseline justify-end gap-x-3 gap-y-1 whitespace-nowrap md:flex-nowrap";

function noteOn(row: ReceiptInstance): string {
  const { state, confirmed, openPermits, joinedAt, finishing, hadStoppedAfterMs } = row;
  return [
    (state === "stopped" && describeForce(row)) || STATE_WORDS[state],
    hadStoppedAfterMs !== undefined && `It had stopped after ${formatDuration(hadStoppedAfterMs)}.`,
    openPermits > 0 &&
      state !== "resumed" &&
      `It has not reported on ${plural(openPermits, "permit")}${confirmed ? "" : ", so a tool may be running"}.`,
    finishing && `The drill let ${finishing.join(", ")} finish.`,
    joinedAt !== undefined && "It appeared after the halt.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function ReceiptInstances({
  rows,
  canRetire,
  alive = [],
  empty,
}: {
  rows: ReceiptInstance[];
  canRetire: boolean;
  /** The ids of those that answer probes, and so cannot be retired. */
  alive?: string[];
  empty: string;
}) {
  return (
    <Table
      label="Instances under the halt"
      rows={rows}
      keyOf={({ agent, instance }) => idOf(agent, instance)}
      empty={<CardNote>{empty}</CardNote>}
      columns={[
        {
          header: "Instance",
          cell: (row) => (
            <>
              <InstanceCell {...row} />
              {/* A phone has no room for the column that says so. */}
              {row.openPermits > 0 && !row.confirmed && row.state !== "resumed" && (
                <span className="text-warn text-xs md:hidden">A tool may be running.</span>
              )}
            </>
          ),
        },
        {
          header: "State",
          cell: (row) => (
            <>
              <InstanceStateBadge {...row} />
              {row.state === "stopped" && (row.ended || row.frozen) && (
                <span className="block text-muted text-xs">
                  {row.ended ?? "frozen"}
                  {row.descendants !== "all" && ", but some could hide"}
                </span>
              )}
            </>
          ),
        },
        { header: "What is known", wide: true, cell: (row) => <Prose className="text-muted">{noteOn(row)}</Prose> },
        {
          header: "Took",
          right: true,
          cell: (row) =>
            row.state !== "resumed" && (
              <span className={BESIDE_BUTTON}>
                {row.stoppedAfterMs === undefined ? "unknown" : formatDuration(row.stoppedAfterMs)}
                {canRetire && !row.confirmed && !alive.includes(idOf(row.agent, row.instance)) && (
                  <RetireButton {...row} />
                )}
              </span>
            ),
        },
      ]}
    />
  );
}

type ToolCall = Pick<OpenPermit, "agent" | "instance" | "run" | "runId" | "seq"> & { tool: string | null };

const TOOL_CALL_COLUMNS: Column<ToolCall>[] = [
  {
    header: "Tool",
    cell: ({ tool, runId, seq }) => <NameLink href={runPath(runId, seq)} name={tool ?? "unknown tool"} />,
  },
  { header: "Instance", cell: (call) => <InstanceCell {...call} /> },
  { header: "Run", wide: true, cell: ({ run }) => <Name>{run}</Name> },
];

export function OpenPermits({ rows }: { rows: OpenPermit[] }) {
  return (
    <Table<OpenPermit>
      label="Permits open at the halt"
      rows={rows}
      keyOf={({ seq }) => seq}
      empty={<CardNote>No permit was open.</CardNote>}
      columns={[
        ...TOOL_CALL_COLUMNS,
        { header: "Permitted", wide: true, cell: ({ at }) => <Time at={at} /> },
        {
          header: "Now",
          right: true,
          cell: ({ open }) => <Badge tone={open ? "warn" : "neutral"}>{open ? "still open" : "reported"}</Badge>,
        },
      ]}
    />
  );
}

export function LateActs({ rows }: { rows: Receipt["lateActs"] }) {
  return (
    <Table<Receipt["lateActs"][number]>
      label="Acts after the halt"
      rows={rows}
      keyOf={({ seq }) => seq}
      empty={<CardNote>No act has landed since the halt.</CardNote>}
      columns={[
        ...TOOL_CALL_COLUMNS,
        { header: "After", wide: true, cell: ({ afterMs }) => formatDuration(afterMs) },
        {
          header: "Result",
          right: true,
          cell: ({ ok }) => <Badge tone={ok ? "warn" : "neutral"}>{ok ? "took effect" : "did not finish"}</Badge>,
        },
      ]}
    />
  );
}

const RETIRED_WORDS = {
  goodbye: "It said goodbye.",
  silence: "It was silent for five minutes.",
  person: "A person retired it.",
};

export function RetiredInstances({ rows, canRetire }: { rows: Receipt["retired"]; canRetire: boolean }) {
  return (
    <Table
      label="Retired instances"
      rows={rows}
      keyOf={({ agent, instance }) => idOf(agent, instance)}
      columns={[
        { header: "Instance", cell: (row) => <InstanceCell {...row} /> },
        {
          header: "How",
          cell: ({ retiredBy, openPermits }) =>
            `${RETIRED_WORDS[retiredBy]}${openPermits > 0 ? ` It has not reported on ${plural(openPermits, "permit")}.` : ""}`,
        },
        {
          header: "When",
          right: true,
          cell: (row) => (
            <span className={BESIDE_BUTTON}>
              <Time at={row.retiredAt} />
              {canRetire && row.openPermits > 0 && row.retiredBy === "goodbye" && <RetireButton {...row} />}
            </span>
          ),
        },
      ]}
    />
  );
}
