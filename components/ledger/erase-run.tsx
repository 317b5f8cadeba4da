"use client";
import { eraseRun } from "@/app/(dashboard)/ledger/actions";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Input, ReasonField } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import type { Erasure } from "@/lib/features/records/erasure/answers";

function ErasureResult({ done, message, kept }: Erasure) {
  return (
    <div className="space-y-3">
      <Notice tone={done ? "good" : "bad"}>{done ? message : `Not finished. ${message}`}</Notice>
      <h3 className="font-semibold">Not erased</h3>
      <ul className="list-disc space-y-1.5 pl-5">
        {kept.map(({ code, message }) => (
          <li key={code}>
            <Prose>{message}</Prose>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function EraseRun({ agent, run, inConversation }: { agent: string; run: string; inConversation?: boolean }) {
  return (
    <FormDialog
      needs="admin"
      trigger="Erase content"
      title="Erase this run’s content"
      submitLabel="Erase for good"
      variant="stop"
      submit={({ text }) =>
        eraseRun({ name: agent, run, reason: text("reason"), conversation: text("conversation") !== "" })
      }
      result={(erasure) => <ErasureResult {...erasure} />}
    >
      <p>
        What this run and its children saw, said and passed to tools is erased, with what people wrote about them. Their
        verdicts and proofs stay. This cannot be undone.
      </p>
      {inConversation && <Checkbox name="conversation" label="Also the other turns of its conversation" />}
      <ReasonField hint="The ledger keeps this, so leave out what is being erased." />
      <Input label="Type “erase” to confirm" required pattern="[Ee]rase" autoComplete="off" />
    </FormDialog>
  );
}
