"use client";
import { FLEET, useFleet } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { ReasonField, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { formatActor, plural } from "@/components/ui/format";
import { Prose } from "@/components/ui/text";
import type { HaltStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { type Extent, holdsInGroup } from "@/lib/rules/scope";

const AGENT_PREFIX = "agent:";

type Resumable = Extent & Pick<HaltStatus, "id" | "actor" | "reason" | "teamMayRelease">;

export function ResumeButton({ halt, small }: { halt: Resumable; small?: boolean }) {
  const { id, scope, actor, reason, releasedAgents } = halt;
  const { agents, inForce } = useFleet();
  const others = inForce.real + inForce.drills - 1;
  const held = agents.map(({ name }) => name).filter((name) => holdsInGroup(halt, name));
  function submit({ text }: Values) {
    const agent = text("who").startsWith(AGENT_PREFIX) ? text("who").slice(AGENT_PREFIX.length) : undefined;
    return sendToCore("POST /v1/halts/{id}/release", { params: { id }, body: { reason: text("reason"), agent } });
  }
  return (
    <FormDialog
      needs="oncall"
      over={halt.teamMayRelease ? scope : FLEET}
      small={small}
      trigger="Resume"
      title={`Release the halt of ${describeScope(scope)}`}
      submitLabel="Release"
      submit={submit}
    >
      <p className="text-muted">
        <Prose>{formatActor(actor)}</Prose> gave the reason: <Prose className="text-ink">{reason}</Prose>
      </p>
      <ReasonField hint="Why it is safe to go on." />
      {held.length > 0 && (
        <Select
          label="Who resumes"
          name="who"
          data-path="agent"
          required
          options={[
            // No default, so that Enter after the reason cannot let a whole fleet go.
            { value: "", label: "Choose…" },
            ...held.map((name) => ({ value: AGENT_PREFIX + name, label: `Only ${name}` })),
            { value: "everything", label: "Everything under this halt" },
          ]}
        />
      )}
      {held.length === 0 && releasedAgents.length > 0 && <p>Every agent has resumed. This ends the halt itself.</p>}
      {others > 0 && <p className="text-muted">This leaves {plural(others, "other halt")} in force.</p>}
    </FormDialog>
  );
}
