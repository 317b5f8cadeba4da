"use client";
import { revokeToken } from "@/app/(dashboard)/account/actions";
import { invite, revokeInvitation } from "@/app/(dashboard)/people/actions";
import { CredentialsCard } from "@/components/access/credentials-card";
import { RoleBadge } from "@/components/access/role-badge";
import { usePerson } from "@/components/live/session";
import { type Live, useLive, useRoute } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog, RemoveDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { NONE, TableCard } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { People } from "@/lib/features/fleet/people/queries";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { NewToken, RoleField } from "./new-token";
import { EnablePerson, EndTokensLeft, PersonActions } from "./person-actions";
import { ReachFields, reachIn } from "./reach-fields";
import { WaysInCell } from "./ways-in-cell";

function Invite() {
  return (
    <FormDialog
      trigger="Invite someone"
      triggerVariant="primary"
      submitLabel="Make the link"
      submit={(values) =>
        invite({ role: values.choice("role", ROLES), ...reachIn(values), note: values.optional("note") })
      }
      result={({ path }) => <ShownOnce label="Invitation link" text={location.origin + path} />}
    >
      <RoleField />
      <ReachFields />
      <Input label="For whom" name="note" hint="Optional. The link works once, for whoever opens it within a week." />
    </FormDialog>
  );
}

export function PeopleScreen({ live }: { live: Live<People> }) {
  const { people, invitations, tokens, leftBehind } = useLive(live);
  const waysIn = new Map(useRoute("GET /auth/ways-in", {}).data?.people.map((ways) => [ways.name, ways]));
  const own = usePerson();
  // A team's admin cannot make a token for someone else who signs in.
  const holders = people.filter(({ name, email, disabled }) => !disabled && (!own.tags || !email || name === own.name));
  return (
    <Page
      title="People"
      description="Nobody can sign up: everyone joins by an invitation, or by single sign-on if their group has a role."
      actions={<Invite />}
    >
      {leftBehind.map(({ name, count }) => (
        <Notice key={name} tone="warn" actions={<EndTokensLeft name={name} />}>
          <Name>{name}</Name> is disabled, but made {plural(count, "token")} that can still be used.
        </Notice>
      ))}
      <TableCard
        label="Table of people"
        rows={people.filter(({ retired }) => !retired)}
        keyOf={({ name }) => name}
        columns={[
          { header: "Name", cell: ({ name }) => <Name>{name}</Name> },
          {
            header: "Email",
            wide: true,
            cell: ({ email }) => (email === null ? NONE : <Name className="text-muted">{email}</Name>),
          },
          { header: "Signs in by", wide: true, cell: ({ name }) => <WaysInCell ways={waysIn.get(name)} /> },
          {
            header: "Role",
            cell: (person) => (person.disabled ? <Badge tone="warn">disabled</Badge> : <RoleBadge {...person} />),
          },
          {
            header: "Actions",
            buttons: true,
            cell: (person) => <PersonActions {...person} ways={waysIn.get(person.name)} />,
          },
        ]}
      />
      <TableCard
        title="Open invitations"
        label="Table of invitations"
        rows={invitations}
        keyOf={({ id }) => id}
        empty={<Empty title="No open invitations">Invite someone to get a link that you can send them.</Empty>}
        columns={[
          { header: "For", cell: ({ note, resets }) => <Name>{resets ?? note ?? "anyone with the link"}</Name> },
          { header: "Role", cell: (link) => (link.resets ? <Badge>new password</Badge> : <RoleBadge {...link} />) },
          { header: "From", wide: true, cell: ({ invitedBy }) => <Name>{invitedBy ?? ""}</Name> },
          { header: "Expires", wide: true, cell: ({ expiresAt }) => <RelativeTime at={expiresAt} /> },
          {
            header: "Actions",
            buttons: true,
            cell: ({ id }) => (
              <RemoveDialog
                verb="Revoke"
                name="this invitation"
                submitLabel="Revoke the link"
                submit={() => revokeInvitation({ id })}
              />
            ),
          },
        ]}
      />
      <CredentialsCard
        title="Tokens"
        actions={<NewToken holders={holders} />}
        kind="token"
        rows={tokens}
        revoke={revokeToken}
        empty={<Empty title="No tokens">Make one for a person or a script that uses the API.</Empty>}
      />
      {people.some(({ retired }) => retired) && (
        <TableCard
          title="Retired"
          label="Table of retired people"
          rows={people.filter(({ retired }) => retired)}
          keyOf={({ name }) => name}
          columns={[
            { header: "Name", cell: ({ name }) => <Name>{name}</Name> },
            { header: "Actions", buttons: true, cell: ({ name }) => <EnablePerson name={name} /> },
          ]}
        />
      )}
    </Page>
  );
}
