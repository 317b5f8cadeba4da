"use client";
import { eraseRun } from "@/app/(dashboard)/ledger/actions";
import { useCan } from "@/components/live/session";
import { FormDialog } from "@/components/ui/dialog";
import { Input, ReasonField } from "@/components/ui/field";

export function EraseRun({ agent, run }: { agent: string; run: string }) {
  if (!useCan("admin")) return null;
  return (
    <FormDialog
      trigger="Erase content"
      title="Erase this run’s content"
      submitLabel="Erase for good"
      variant="stop"
      submit={({ text }) => eraseRun({ agent, run, reason: text("reason") })}
    >
      <p>
        What the run saw, said and passed to tools is erased. Its verdicts and proofs stay, and so do earlier backups
        and exports. This cannot be undone.
      </p>
      <ReasonField />
      <Input label="Type “erase” to confirm" required pattern="[Ee]rase" autoComplete="off" />
    </FormDialog>
  );
}
