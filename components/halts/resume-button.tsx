"use client";
import { useCan, useFleet } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Prose } from "@/components/ui/text";
import { apiPath } from "@/lib/common/call-core";
import type { HaltStatus } from "@/lib/halts/fleet-status";
import { describeScope } from "@/lib/halts/scope";
import { actorName } from "@/lib/ledger/leaf";
import { MAX_NOTE_LENGTH } from "@/lib/rules/fields";

export function ResumeButton({ halt: { id, scope, actor, reason, releasedAgents } }: { halt: HaltStatus }) {
  const { agents, halts } = useFleet();
  if (!useCan("oncall")) return null;
  const held = agents
    .filter(({ tags }) => scope.kind === "fleet" || (scope.kind === "tag" && tags.includes(scope.tag)))
    .map(({ name }) => name)
    .filter((name) => !releasedAgents.includes(name));
  return (
    <FormDialog
      small
      trigger="Resume"
      title={`Release the halt of ${describeScope(scope)}`}
      submitLabel="Release"
      submit={({ text, optional }) =>
        sendToCore("POST", apiPath`/v1/halts/${id}/release`, { reason: text("reason"), agent: optional("agent") })
      }
    >
      <p className="text-muted">
        <Prose>{actorName(actor)}</Prose> gave the reason: <Prose className="text-ink">{reason}</Prose>
      </p>
      <Input
        label="Reason"
        hint="Why it is safe to go on."
        name="reason"
        required
        maxLength={MAX_NOTE_LENGTH}
        autoComplete="off"
      />
      {held.length > 0 && (
        <Select
          label="Who resumes"
          name="agent"
          options={[
            { value: "", label: "Everything under this halt" },
            ...held.map((name) => ({ value: name, label: `Only ${name}` })),
          ]}
        />
      )}
      {halts.length > 1 && <p className="text-muted">This leaves {plural(halts.length - 1, "other halt")} in force.</p>}
    </FormDialog>
  );
}
