"use client";
import { createToken } from "@/app/(dashboard)/account/actions";
import { ExpiryField, expiryOf } from "@/components/access/expiry";
import { usePerson } from "@/components/live/session";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { atLeast, ROLE_DUTIES, ROLES } from "@/lib/features/fleet/people/roles";
import { ReachFields, reachIn } from "./reach-fields";

/** Offers no role above the person's own. */
export function RoleField({ initial }: { initial?: string }) {
  const own = usePerson().role;
  const options = ROLES.filter((role) => atLeast(own, role)).map((role) => ({
    value: role,
    label: `${role}: ${ROLE_DUTIES[role]}`,
  }));
  return <Select label="Role" name="role" options={options} defaultValue={initial} />;
}

/** With no `holder`, the form asks for one. */
export function NewToken({ holder }: { holder?: string }) {
  return (
    <FormDialog
      small
      trigger="Make a token"
      submitLabel="Make it"
      submit={(values) =>
        createToken({
          name: holder ?? values.text("name").trim(),
          role: values.choice("role", ROLES),
          ...reachIn(values),
          label: values.optional("label"),
          expiresAt: expiryOf(values),
        })
      }
      result={({ token }) => <ShownOnce label="Token" text={token} />}
    >
      {holder === undefined && (
        <Input
          label="Holder"
          name="name"
          required
          hint="A person, or a new name for a script. The ledger records it."
        />
      )}
      <RoleField />
      <ReachFields />
      <Input label="Label" name="label" hint="Optional." />
      <ExpiryField />
    </FormDialog>
  );
}
