"use client";
import { changePerson } from "@/app/(dashboard)/people/actions";
import { usePerson } from "@/components/live/session";
import { FormDialog } from "@/components/ui/dialog";
import { Prose } from "@/components/ui/text";
import type { People } from "@/lib/features/fleet/people/queries";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { MadeTokens } from "./made-tokens";
import { RoleField } from "./new-token";
import { ReachFields, reachIn } from "./reach-fields";

/** Disabling a person again ends what they made. */
export function EndTokensLeft({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Review tokens"
      title={<Prose>{`End the tokens that ${name} left`}</Prose>}
      submitLabel="End the tokens"
      variant="stop"
      submit={() => changePerson({ name, disabled: true })}
    >
      <MadeTokens name={name} />
    </FormDialog>
  );
}

function DisablePerson({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Disable"
      title={<Prose>{`Disable ${name}`}</Prose>}
      submitLabel="Disable them"
      variant="stop"
      submit={() => changePerson({ name, disabled: true })}
    >
      <p>Their sign-ins, tokens and open invitations end at once.</p>
      <MadeTokens name={name} />
    </FormDialog>
  );
}

export function EnablePerson({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Enable"
      title={<Prose>{`Enable ${name}`}</Prose>}
      submitLabel="Enable them"
      submit={() => changePerson({ name, disabled: false })}
    >
      <p>They can sign in again. Their old tokens stay revoked.</p>
    </FormDialog>
  );
}

function RetirePerson({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Retire"
      title={<Prose>{`Retire ${name}`}</Prose>}
      submitLabel="Retire them"
      submit={() => changePerson({ name, retired: true })}
    >
      <p>They leave the list of people. What they did stays in the ledger, and nobody else can take their name.</p>
    </FormDialog>
  );
}

export function PersonActions({ name, role, tags, readsContent, disabled }: People["people"][number]) {
  if (name === usePerson().name) return <span className="text-muted text-xs">you</span>;
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <FormDialog
        small
        trigger="Change role"
        title={<Prose>{`Change the role of ${name}`}</Prose>}
        submitLabel="Save"
        submit={(values) => changePerson({ name, role: values.choice("role", ROLES), ...reachIn(values) })}
      >
        <RoleField initial={role} />
        <ReachFields initial={{ tags, readsContent }} />
        <MadeTokens name={name} onlyAdmins />
      </FormDialog>
      {disabled ? <EnablePerson name={name} /> : <DisablePerson name={name} />}
      {disabled && <RetirePerson name={name} />}
    </span>
  );
}
