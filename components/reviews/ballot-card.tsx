"use client";
import { overrideBallot } from "@/app/(dashboard)/reviews/actions";
import { Badge } from "@/components/ui/badge";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { TableCard } from "@/components/ui/table";
import { Code, Name } from "@/components/ui/text";
import { keyOf } from "@/lib/base/answer-fields";
import { BYPASS_REASONS } from "@/lib/features/reviews/bypass-codes";
import type { QueueRow } from "@/lib/features/reviews/queries";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import { BYPASS_TAG } from "@/lib/rules/vocabulary";

const REASON_OPTIONS = [
  { value: "", label: "Choose a reason" },
  ...Object.entries(BYPASS_REASONS).map(([value, words]) => ({ value, label: `${words} (${value})` })),
];

function Override({ id }: { id: string }) {
  return (
    <FormDialog
      small
      needs="admin"
      trigger="Override"
      title="Approve without the quorum"
      submitLabel="Override the vote"
      variant="stop"
      submit={({ choice, optional }) =>
        overrideBallot({ id, code: choice("code", keyOf(BYPASS_REASONS).options), note: optional("note") })
      }
    >
      <p className="text-muted">
        The step gets its permit when the agent next sends it. The ledger tags this <Code>{BYPASS_TAG}</Code> under your
        name, an alert goes out, and it stays on the Overview until someone acknowledges it.
      </p>
      <Select label="Reason code" name="code" required options={REASON_OPTIONS} />
      <Input label="Note" name="note" autoComplete="off" />
    </FormDialog>
  );
}

interface BallotProps {
  row: QueueRow;
  ballot: NonNullable<ReviewPage["ballot"]>;
  /** It can still be approved, and its step is on the screen. */
  approvable: boolean;
}

export function BallotCard({ row, ballot, approvable }: BallotProps) {
  const { tally, veto, seats } = ballot;
  return (
    <TableCard
      title={`${tally.approvals} of ${tally.electorate} approve; it takes ${tally.needed}`}
      description={
        veto ? "One rejection blocks, so approval waits for every vote or the deadline." : "No one voter can block."
      }
      actions={
        <>
          {row.bypassCode && <Badge tone="bad">{`${BYPASS_TAG} ${row.bypassCode}`}</Badge>}
          {approvable && <Override id={row.id} />}
        </>
      }
      label="Votes"
      rows={seats}
      keyOf={({ voter }) => voter}
      columns={[
        { header: "Voter", cell: ({ voter }) => <Name>{voter.replace(/^(agent|person):(.*)/s, "$2 ($1)")}</Name> },
        {
          header: "Vote",
          cell: ({ vote }) => (
            <Badge tone={vote === null ? "neutral" : vote === "approve" ? "good" : "refused"}>{vote ?? "none"}</Badge>
          ),
        },
        { header: "Provider", cell: ({ provider }) => provider && <Name>{provider}</Name> },
      ]}
    />
  );
}
