"use client";
import { useState } from "react";
import { actInBulk } from "@/app/(dashboard)/reviews/actions";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { Form, type Values } from "@/components/ui/form";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Name, Prose } from "@/components/ui/text";
import type { BulkResult } from "@/lib/features/reviews/answers";
import type { QueueRow } from "@/lib/features/reviews/queries";
import { Key } from "./keys";
import { headlineOf, KindBadge } from "./row-parts";
import { useUndoable } from "./use-undo";

const DECISIONS = {
  false_alarm: { label: "Mark as false alarms", verdict: "false alarm" },
  confirmed: { label: "Confirm", verdict: "confirmed" },
  reject: { label: "Reject, which cannot be undone", verdict: "rejected" },
};
type BulkDecision = keyof typeof DECISIONS;
const ASSIGN = "assign:";

interface BulkProps {
  selected: QueueRow[];
  reviewers: string[];
  onDone(ids: string[], verdict: string | undefined): void;
}

/** Nothing, if all was done. */
export function LeftAsTheyWere({ result: { done, refused } }: { result: BulkResult }) {
  if (refused.length === 0) return null;
  return (
    <Notice tone="warn">
      {done.length + refused.length > 1 &&
        `${formatCount(done.length)} done, and ${formatCount(refused.length)} left unchanged.`}
      {[...new Set(refused.map(({ detail }) => detail))].map((detail) => (
        <Prose key={detail} className="block">
          {detail}
        </Prose>
      ))}
    </Notice>
  );
}

function BulkForm({ selected, reviewers, onDone, onClose }: BulkProps & { onClose(): void }) {
  // What the dialog listed when it opened is what it acts on.
  const [rows] = useState(selected);
  const [result, setResult] = useState<BulkResult>();
  const undoable = useUndoable();
  const decisions: BulkDecision[] = rows.every(({ kind }) => kind === "hold")
    ? ["reject"]
    : ["false_alarm", "confirmed"];
  const options = [
    ...decisions.map((value) => ({ value, label: DECISIONS[value].label })),
    ...reviewers.map((name) => ({ value: ASSIGN + name, label: `Assign to ${name}` })),
    { value: ASSIGN, label: "Assign to nobody" },
  ];
  async function submit({ text, optional }: Values) {
    const decision = decisions.find((each) => each === text("action"));
    const change = decision
      ? { decision, note: optional("note") }
      : { assignee: text("action").slice(ASSIGN.length) || null };
    const answer = await undoable(actInBulk({ ids: rows.map(({ id }) => id), ...change }), ({ entries }) =>
      decision === "reject" ? [] : entries,
    );
    if (answer.failure) return answer;
    onDone(answer.value.done, decision && DECISIONS[decision].verdict);
    return answer;
  }
  if (result) return <LeftAsTheyWere result={result} />;
  return (
    <Form
      submit={submit}
      submitLabel={`Apply to ${plural(rows.length, "item")}`}
      onCancel={onClose}
      onDone={(value) => (value.refused.length > 0 ? setResult(value) : onClose())}
    >
      <Select label="Action" name="action" options={options} />
      <Input label="Note on the decision" name="note" autoComplete="off" />
      <ul aria-label="Selected items" className="divide-y rounded-md border text-xs">
        {rows.map((row) => (
          <li key={row.id} className="space-x-1.5 px-3 py-1.5">
            <KindBadge row={row} /> <Name>{headlineOf(row)}</Name> <Name className="text-muted">{row.agent}</Name>
            {row.count > 1 && <span>×{formatCount(row.count)}</span>}
            <Prose className="block font-mono text-muted">{row.gist ?? ""}</Prose>
          </li>
        ))}
      </ul>
    </Form>
  );
}

/** It lists every item with what was flagged, so that nothing is decided unseen. */
export function BulkDialog(props: BulkProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      {props.selected.length > 0 && (
        <Button small variant="primary" onClick={() => setOpen(true)}>
          Act on {formatCount(props.selected.length)} <Key name="b" />
        </Button>
      )}
      {open && (
        <Dialog wide title="Act on the selection" onClose={close}>
          <BulkForm {...props} onClose={close} />
        </Dialog>
      )}
    </>
  );
}
