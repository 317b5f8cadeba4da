"use client";
import { useEffect, useState } from "react";
import { castVote, correctLabel, decideReview, reopenFlag } from "@/app/(dashboard)/reviews/actions";
import { usePerson, useRefusal } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { FailureNotice } from "@/components/ui/notice";
import { RoleButton } from "@/components/ui/role-button";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import { type HeldStep, scrolledOn } from "./held-step";
import { Key } from "./keys";
import { resultWords } from "./row-parts";
import { useUndoable } from "./use-undo";

/** A key struck twice must not approve the hold that the first stroke brought up. */
const HOLD_SHOWN_MS = 400;

const CHOICES = {
  hold: [
    { key: "a", decision: "approve", label: "Approve", verdict: "approved" },
    { key: "r", decision: "reject", label: "Reject", verdict: "rejected" },
  ],
  flag: [
    { key: "c", decision: "confirmed", label: "Confirm", verdict: "confirmed" },
    { key: "f", decision: "false_alarm", label: "False alarm", verdict: "false alarm" },
  ],
  sample: [
    { key: "c", decision: "confirmed", label: "A problem was missed", verdict: "problem missed" },
    { key: "f", decision: "false_alarm", label: "Clean", verdict: "clean" },
  ],
} as const;
type Choice = (typeof CHOICES)[keyof typeof CHOICES][number];

export interface DecisionEvents {
  onDecided(verdict: string): void;
}

function Correction({ page: { row } }: { page: ReviewPage }) {
  const undoable = useUndoable();
  const choices: readonly Choice[] = CHOICES[row.kind];
  const submit = ({ choice, optional }: Values) =>
    undoable(
      correctLabel({ id: row.id, label: choice("label", ["confirmed", "false_alarm"]), note: optional("note") }),
      ({ entry }) => [entry],
    );
  return (
    <FormDialog
      trigger={
        <>
          Correct the label <Key name="e" />
        </>
      }
      needs="operator"
      title="Correct the label"
      submitLabel="Save the label"
      submit={submit}
    >
      <Input label="Why" name="note" autoComplete="off" hint="The earlier label stays in the ledger." />
      <Select
        label="Label"
        name="label"
        defaultValue={row.label === "confirmed" ? "false_alarm" : "confirmed"}
        options={choices.map(({ decision, label }) => ({ value: decision, label }))}
      />
    </FormDialog>
  );
}

type DecisionProps = { page: ReviewPage; held: HeldStep | undefined } & DecisionEvents;

/** It is rendered only together with the evidence, so an item that has not been shown cannot be decided. */
export function DecisionBar({ page, held, onDecided }: DecisionProps) {
  const { row, closed, ballot } = page;
  const { id, kind } = row;
  const [refusal, { readsContent }] = [useRefusal("operator"), usePerson()];
  const [ready, setReady] = useState(kind !== "hold");
  const reading = held !== undefined && held.fields === undefined && held.failure === undefined;
  useEffect(() => {
    if (reading) return;
    const timer = setTimeout(() => setReady(true), HOLD_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [reading]);
  const [undoable, reopening] = [useUndoable(), useCommand(reopenFlag)];
  const { run, pending, failure } = useCommand(({ decision }: Choice) =>
    undoable<{ id: string; entry?: number }>(
      ballot ? castVote({ id, vote: decision === "approve" ? decision : "reject" }) : decideReview({ id, decision }),
      ({ entry }) => (kind === "hold" ? [] : [entry]),
    ),
  );
  async function choose(choice: Choice) {
    // The button comes after the step, but its key can be pressed from anywhere.
    if (choice.decision === "approve" && held && scrolledOn(held)) return;
    const result = await run(choice);
    if (result.failure) return;
    onDecided(ballot ? "voted" : choice.verdict);
  }
  const choosing = !closed && !refusal && (!ballot || ballot.awaitsMe);
  return (
    <>
      <div className="flex min-h-9 flex-wrap items-center gap-2">
        {choosing &&
          CHOICES[kind].map((choice, index) => (
            <Button
              key={choice.key}
              variant={index === 0 ? "primary" : "plain"}
              aria-keyshortcuts={choice.key}
              disabled={
                !ready ||
                pending ||
                (choice.decision === "approve" && !held?.fields) ||
                (choice.decision === "false_alarm" && !readsContent)
              }
              onClick={() => choose(choice)}
            >
              {ballot ? `Vote to ${choice.decision}` : choice.label} <Key name={choice.key} />
            </Button>
          ))}
        {choosing && held?.fields && <p className="text-muted">An approval covers this one step, once.</p>}
        {!closed && !choosing && <p className="text-muted">{ballot ? "Its voters decide this." : refusal}</p>}
        {closed && (
          <p role="status" className="mr-2">
            Closed as <strong>{resultWords(row)}</strong>
            {closed.by && (
              <>
                {" "}
                by <Name>{closed.by}</Name>
              </>
            )}
            , <Time at={closed.at} />.
            {kind === "hold" && row.state === "approved" && page.usedSeq === null && " The agent has not used it yet."}
          </p>
        )}
        {closed && kind !== "hold" && (
          <>
            <Correction page={page} />
            <RoleButton needs="operator" disabled={reopening.pending} onClick={() => reopening.run({ id })}>
              Reopen <Key name="R" />
            </RoleButton>
          </>
        )}
      </div>
      <FailureNotice failure={reopening.failure ?? failure} />
    </>
  );
}
