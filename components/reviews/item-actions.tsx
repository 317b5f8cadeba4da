"use client";
import { addNote, assignReview, muteFlags } from "@/app/(dashboard)/reviews/actions";
import { HaltButton } from "@/components/halts/kill-switch";
import { FLEET, usePerson } from "@/components/live/session";
import { VerifyPeer } from "@/components/peers/verify-peer";
import { WriteRuleAgainst } from "@/components/policy/rules/write-against";
import { ButtonLink } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { runPath, withQuery } from "@/components/ui/links";
import { DAY_MS } from "@/lib/base/time";
import type { QueueRow } from "@/lib/features/reviews/queries";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import { HaltRuns } from "./halt-runs";
import { Key, type KeyName } from "./keys";
import { useUndoable } from "./use-undo";

const withKey = (label: string, name: KeyName) => (
  <>
    {label} <Key name={name} />
  </>
);

function Mute({ row: { check, code, agent } }: { row: QueueRow }) {
  const scopes = [
    ...(code ? [{ value: "code", label: `${check} · ${code}, from ${agent}` }] : []),
    { value: "agent", label: `All ${check} flags from ${agent}` },
    { value: "fleet", label: `All ${check} flags from every agent` },
  ];
  const submit = ({ text, optional }: Values) =>
    muteFlags({
      check,
      agent: text("scope") === "fleet" ? undefined : agent,
      code: (text("scope") === "code" && code) || undefined,
      until: new Date(`${text("until")}T00:00`).toISOString(),
      note: optional("note"),
    });
  const nextWeek = new Date(Date.now() + 7 * DAY_MS).toISOString().slice(0, 10);
  return (
    <FormDialog
      small
      needs="operator"
      over={FLEET}
      trigger={withKey("Mute", "m")}
      title="Mute this kind of flag"
      submitLabel="Mute"
      submit={submit}
    >
      <Input label="Why" name="note" autoComplete="off" />
      <Select label="Which flags" name="scope" options={scopes} />
      <Input
        label="Until"
        name="until"
        type="date"
        required
        defaultValue={nextWeek}
        hint="They are still recorded, and return to the queue when that day begins."
      />
    </FormDialog>
  );
}

function Assign({ row: { id, assignee }, reviewers }: { row: QueueRow; reviewers: string[] }) {
  const [{ name }, undoable] = [usePerson(), useUndoable()];
  return (
    <FormDialog
      small
      needs="operator"
      trigger={withKey("Assign", "i")}
      title="Assign this review"
      submitLabel="Assign"
      submit={({ text }) => undoable(assignReview({ id, assignee: text("assignee") || null }), ({ entry }) => [entry])}
    >
      <Select
        label="To"
        name="assignee"
        defaultValue={assignee === name ? "" : name}
        options={[{ value: "", label: "Nobody" }, ...reviewers]}
      />
    </FormDialog>
  );
}

/** What can be done from an item, apart from deciding it. */
export function ItemActions({ page: { row, runs, subject }, reviewers }: { page: ReviewPage; reviewers: string[] }) {
  const { id, agent, run, runId, seq, kind, state, peer, flaggedBy } = row;
  return (
    <div className="flex flex-wrap gap-2">
      {runId !== null && (
        <ButtonLink small href={runPath(runId, seq)}>
          {withKey("Open the run", "o")}
        </ButtonLink>
      )}
      <FormDialog
        small
        needs="operator"
        trigger={withKey("Note", "n")}
        title="Add a note"
        submitLabel="Add the note"
        submit={({ text }) => addNote({ id, note: text("note") })}
      >
        <Input label="Note" name="note" required autoComplete="off" />
      </FormDialog>
      {state === "open" && <Assign row={row} reviewers={reviewers} />}
      {kind === "flag" && !flaggedBy && <Mute row={row} />}
      {subject?.patch && (
        <ButtonLink small href={withQuery("/policy", { agent, patch: JSON.stringify(subject.patch) })}>
          Draft an exception
        </ButtonLink>
      )}
      {subject && <WriteRuleAgainst leaf={subject.leaf} />}
      {peer !== null && <VerifyPeer small agent={agent} peer={peer} />}
      {runs > 1 && <HaltRuns id={id} agent={agent} runs={runs} />}
      {runs <= 1 && run !== null && <HaltButton small scope={{ kind: "run", agent, run }} label="Halt the run" />}
      <HaltButton small scope={{ kind: "agent", agent }} label="Halt the agent" />
    </div>
  );
}
