"use client";
import { useState } from "react";
import { createToken } from "@/app/(dashboard)/account/actions";
import { ExpiryField, expiryOf } from "@/components/access/expiry";
import { usePerson } from "@/components/live/session";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import type { Rights } from "@/lib/features/fleet/people/caller";
import { atLeast, ROLE_DUTIES, ROLES, type Role } from "@/lib/features/fleet/people/roles";
import { ReachFields, reachIn } from "./reach-fields";

type Holder = Rights & { name: string };

/** No name holds a line break. */
const NEW_NAME = "\n";

/** Offers no role above `most`, nor above the person's own. An `initial` of "" makes them choose. */
export function RoleField({ initial, most = "admin" }: { initial?: string; most?: Role }) {
  const own = usePerson().role;
  const options = ROLES.filter((role) => atLeast(own, role) && atLeast(most, role)).map((role) => ({
    value: role,
    label: `${role}: ${ROLE_DUTIES[role]}`,
  }));
  const none = initial === "" ? [{ value: "", label: "Choose a role" }] : [];
  return <Select label="Role" name="role" required options={[...none, ...options]} defaultValue={initial} />;
}

/** A token starts with its holder's role, so that it works in an emergency. An admin's starts as on-call, which is enough. */
function RightsFields({ holder }: { holder?: Holder }) {
  return (
    <>
      <RoleField initial={holder?.role === "admin" ? "oncall" : (holder?.role ?? "")} most={holder?.role} />
      <ReachFields initial={holder} />
    </>
  );
}

/** A holder is picked and never typed, so that a slip makes no new person. */
function HolderFields({ holders }: { holders: Holder[] }) {
  const [chosen, setChosen] = useState("");
  const holder = holders.find(({ name }) => name === chosen);
  const options = [
    { value: "", label: "Choose who holds it" },
    ...holders.map(({ name, role }) => ({ value: name, label: `${name} (${role})` })),
    { value: NEW_NAME, label: "A new name, for a script" },
  ];
  return (
    <>
      <Select
        label="Holder"
        name={holder && "name"}
        required
        options={options}
        value={chosen}
        onChange={({ target }) => setChosen(target.value)}
      />
      {chosen === NEW_NAME && (
        <Input
          label="New name"
          name="name"
          required
          autoComplete="off"
          onChange={({ target }) =>
            target.setCustomValidity(
              holders.some(({ name }) => name === target.value.trim())
                ? "That name is taken. Choose it under Holder."
                : "",
            )
          }
          hint="It joins the list of people, with this role and no sign-in."
        />
      )}
      <RightsFields key={chosen} holder={holder} />
    </>
  );
}

function MadeToken({ name, role, token }: { name: string; role: Role; token: string }) {
  const canHalt = atLeast(role, "operator");
  return (
    <div className="flex flex-col gap-3">
      <ShownOnce label="Token" text={token} />
      <Notice tone={canHalt ? "neutral" : "warn"}>
        It acts as <Name>{name}</Name>, {role}. It{" "}
        {canHalt ? `can halt ${atLeast(role, "oncall") ? "and" : "but not"} resume` : "cannot halt"}.
      </Notice>
    </div>
  );
}

/** With no `holders` to choose from, it is the person's own. */
export function NewToken({ holders }: { holders?: Holder[] }) {
  const own = usePerson();
  return (
    <FormDialog
      small
      trigger="Make a token"
      submitLabel="Make it"
      submit={(values) =>
        createToken({
          name: holders ? values.text("name").trim() : own.name,
          role: values.choice("role", ROLES),
          ...reachIn(values),
          label: values.optional("label"),
          expiresAt: expiryOf(values),
        })
      }
      result={(made) => <MadeToken {...made} />}
    >
      {holders ? <HolderFields holders={holders} /> : <RightsFields holder={own} />}
      <Input label="Label" name="label" hint="Optional." />
      <ExpiryField />
    </FormDialog>
  );
}
