"use client";
import { changePerson } from "@/app/(dashboard)/people/actions";
import { FLEET, usePerson } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog, RemoveDialog } from "@/components/ui/dialog";
import type { WaysOfPerson } from "@/lib/features/fleet/answers";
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
      title={`End the tokens that ${name} left`}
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
    <RemoveDialog
      verb="Disable"
      name={name}
      submitLabel="Disable them"
      submit={() => changePerson({ name, disabled: true })}
    >
      <p>Their sign-ins, tokens and open invitations end at once.</p>
      <MadeTokens name={name} />
    </RemoveDialog>
  );
}

export function EnablePerson({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Enable"
      title={`Enable ${name}`}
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
      title={`Retire ${name}`}
      submitLabel="Retire them"
      submit={() => changePerson({ name, retired: true })}
    >
      <p>They leave the list of people. What they did stays in the ledger, and nobody else can take their name.</p>
    </FormDialog>
  );
}

function ResetPassword({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Reset password"
      title={`Reset the password of ${name}`}
      needs="admin"
      over={FLEET}
      submitLabel="Make the link"
      submit={() => sendToCore("POST /v1/people/{name}/password-link", { params: { name } })}
      result={({ path }) => <ShownOnce label="Password link" text={location.origin + path} />}
    >
      <p>
        You get a link to send them. Whoever opens it within a day sets their password, so be sure that it is they who
        ask. Their sign-ins then end. A second factor stays.
      </p>
    </FormDialog>
  );
}

type Listed = People["people"][number] & { ways?: WaysOfPerson };

export function PersonActions({ name, role, tags, readsContent, disabled, ways }: Listed) {
  if (name === usePerson().name) return <span className="text-muted text-xs">you</span>;
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <FormDialog
        small
        trigger="Change role"
        title={`Change the role of ${name}`}
        submitLabel="Save"
        submit={(values) => changePerson({ name, role: values.choice("role", ROLES), ...reachIn(values) })}
      >
        <RoleField initial={role} />
        <ReachFields initial={{ tags, readsContent }} />
        <MadeTokens name={name} onlyAdmins />
      </FormDialog>
      {!disabled && ways?.signsInBy === "password" && <ResetPassword name={name} />}
      {disabled ? <EnablePerson name={name} /> : <DisablePerson name={name} />}
      {disabled && <RetirePerson name={name} />}
    </span>
  );
}
