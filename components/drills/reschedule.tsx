"use client";
import { postponeDrill, skipDrill } from "@/app/(dashboard)/drills/actions";
import { FormDialog, ReasonDialog } from "@/components/ui/dialog";
import { Input, ReasonField } from "@/components/ui/field";
import type { Scope } from "@/lib/rules/scope";

interface RescheduleProps {
  id: string;
  scope: Scope;
  timeZone: string;
  small?: boolean;
}

/** For a drill that is still to come. */
export function Reschedule({ id, scope, timeZone, small }: RescheduleProps) {
  return (
    <>
      <FormDialog
        small={small}
        needs="oncall"
        over={scope}
        trigger="Postpone"
        title="Postpone this drill"
        submitLabel="Postpone it"
        submit={({ text }) => postponeDrill({ id, until: text("until"), reason: text("reason") })}
      >
        <Input
          label="Until"
          name="until"
          type="datetime-local"
          required
          hint={`In ${timeZone}. Later drills stay where they are.`}
        />
        <ReasonField />
      </FormDialog>
      <ReasonDialog
        small={small}
        needs="oncall"
        over={scope}
        trigger="Skip"
        title="Skip this drill"
        submitLabel="Skip it"
        submit={(reason) => skipDrill({ id, reason })}
      >
        <p>It is recorded as skipped, under your name. The schedule goes on.</p>
      </ReasonDialog>
    </>
  );
}
