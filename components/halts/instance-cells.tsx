"use client";
import { retireInstance } from "@/app/(dashboard)/halts/actions";
import { FormDialog } from "@/components/ui/dialog";
import { ReasonField } from "@/components/ui/field";
import { AgentLink } from "@/components/ui/link";
import { Name } from "@/components/ui/text";
import { describeInstance, type InstanceName } from "@/lib/features/kill-switch/instances/identity";
import { type Labels, labelsInOrder } from "@/lib/features/kill-switch/instances/labels";

export function InstanceCell({
  agent,
  instance,
  labels = {},
}: {
  agent: string;
  instance: string | null;
  labels?: Labels;
}) {
  return (
    <span className="flex flex-wrap gap-x-2">
      <AgentLink name={agent} className="link min-h-6 max-w-full" />
      {instance ? (
        <Name className="text-muted">{instance}</Name>
      ) : (
        <span className="text-muted">no instance named</span>
      )}
      <span className="flex w-full flex-wrap gap-x-2 text-muted text-xs">
        {labelsInOrder(labels).map(([name, value]) => (
          <bdi key={name} className="wrap-anywhere max-w-full">
            {name}={value}
          </bdi>
        ))}
      </span>
    </span>
  );
}

export function RetireButton({ agent, instance }: InstanceName) {
  return (
    <FormDialog
      small
      needs="oncall"
      trigger="Retire"
      title={`Retire ${describeInstance({ agent, instance })}`}
      submitLabel="Retire it"
      submit={({ text }) => retireInstance({ name: agent, instance, reason: text("reason") })}
    >
      <p className="text-muted">
        This stops nothing. It records, under your name, that the process is gone, so that receipts no longer wait for
        it. If it is heard from again, it comes back.
      </p>
      <ReasonField hint="How you know that it is gone." />
    </FormDialog>
  );
}
