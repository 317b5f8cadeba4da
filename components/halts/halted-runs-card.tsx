"use client";
import { useState } from "react";
import { reopenRuns } from "@/app/(dashboard)/halts/actions";
import { Card } from "@/components/ui/card";
import { FormDialog } from "@/components/ui/dialog";
import { Input, ReasonField } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { REASON_WORDS } from "@/components/ui/reason";
import { Table } from "@/components/ui/table";
import { Code } from "@/components/ui/text";
import { RelativeTime, Time } from "@/components/ui/time";
import type { HaltedRunGroup } from "@/lib/features/kill-switch/halts/answers";

type Reopened = { reopened: number; more: boolean };

function ReopenButton({ group, onDone }: { group: HaltedRunGroup; onDone(result: Reopened): void }) {
  const { agent, check, haltReason, runs, firstAt, lastSeq } = group;
  return (
    <FormDialog
      small
      needs="oncall"
      trigger="Reopen"
      title={`Reopen ${plural(runs, "run")} of ${agent}`}
      submitLabel="Reopen them"
      onDone={onDone}
      submit={({ text, optional }) => {
        const since = optional("since") && new Date(text("since")).toISOString();
        return reopenRuns({
          agent,
          check,
          haltReason,
          since,
          upToSeq: lastSeq,
          reason: text("reason"),
          extraCycles: Number(text("extraCycles")),
        });
      }}
    >
      <p className="text-muted">
        The check <Code>{check}</Code> halted them, the first at <Time at={firstAt} />. Mend the policy first, or it
        will halt them again.
      </p>
      <ReasonField />
      <Input
        label="Only those halted since"
        hint="Your local time. Leave it empty for all of them."
        name="since"
        type="datetime-local"
      />
      <Input label="Extra cycles for each" name="extraCycles" type="number" min={0} defaultValue={0} />
    </FormDialog>
  );
}

export function HaltedRunsCard({ groups }: { groups: HaltedRunGroup[] }) {
  const [result, setResult] = useState<Reopened>();
  return (
    <Card
      flush
      title="Runs halted by a check"
      description="Each stays halted until a person reopens it. Releasing the kill switch does not."
    >
      {result && (
        <div className="px-4 pt-3">
          <Notice tone="good">
            Reopened {plural(result.reopened, "run")}.
            {result.more && " That is the most for one go: reopen again for the rest."}
          </Notice>
        </div>
      )}
      <Table
        label="Halted runs"
        rows={groups}
        keyOf={({ agent, check, haltReason }) => `${agent}\n${check}\n${haltReason}`}
        empty={
          <Empty title="No run is halted by a check">If a bad policy halts many, reopen them here in one go.</Empty>
        }
        columns={[
          {
            header: "Agent",
            cell: ({ agent }) => (
              <NameLink href={withQuery("/runs", { agent, state: "halted-by-check" })} name={agent} />
            ),
          },
          {
            header: "Why",
            cell: ({ haltReason, check }) => (
              <>
                {REASON_WORDS[haltReason]} <Code>{check}</Code>
              </>
            ),
          },
          { header: "Latest", wide: true, cell: ({ lastAt }) => <RelativeTime at={lastAt} /> },
          { header: "Runs", right: true, cell: ({ runs }) => formatCount(runs) },
          {
            header: "Reopen",
            buttons: true,
            cell: (group) => <ReopenButton group={group} onDone={setResult} />,
          },
        ]}
      />
    </Card>
  );
}
