"use client";
import { revokeToken } from "@/app/(dashboard)/account/actions";
import { changePerson, invite, revokeInvitation } from "@/app/(dashboard)/people/actions";
import { CredentialsTable } from "@/components/access/credentials-table";
import { usePerson } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Table } from "@/components/ui/table";
import { Name, Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { People } from "@/lib/access/queries";
import { NewToken, RoleField } from "./new-token";

function PersonActions({ name, role, disabled }: People["people"][number]) {
  const verb = disabled ? "Enable" : "Disable";
  if (name === usePerson().name) return <span className="text-muted text-xs">you</span>;
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <FormDialog
        small
        trigger="Change role"
        title={<Prose>{`Change the role of ${name}`}</Prose>}
        submitLabel="Save"
        submit={({ text }) => changePerson({ name, role: text("role") })}
      >
        <RoleField initial={role} />
      </FormDialog>
      <FormDialog
        small
        trigger={verb}
        title={<Prose>{`${verb} ${name}`}</Prose>}
        submitLabel={`${verb} them`}
        variant={disabled ? "primary" : "stop"}
        submit={() => changePerson({ name, disabled: !disabled })}
      >
        <p>
          {disabled
            ? "They can sign in again. Their old tokens stay revoked."
            : "Their sign-ins, tokens and open invitations end at once. Tokens that they made for others keep working: look for their name under Made by."}
        </p>
      </FormDialog>
    </span>
  );
}

function Invite() {
  return (
    <FormDialog
      trigger="Invite someone"
      triggerVariant="primary"
      title="Invite someone"
      submitLabel="Make the link"
      submit={({ text, optional }) => invite({ role: text("role"), note: optional("note") })}
      result={({ path }) => <ShownOnce label="Invitation link" text={location.origin + path} />}
    >
      <RoleField />
      <Input label="For whom" name="note" hint="Optional. The link works once, for whoever opens it within a week." />
    </FormDialog>
  );
}

export function PeopleScreen({ live }: { live: Live<People> }) {
  const { people, invitations, tokens } = useLive(live);
  return (
    <Page title="People" description="Nobody can sign up: everyone joins by an invitation." actions={<Invite />}>
      <Card flush>
        <Table
          label="Table of people"
          rows={people}
          keyOf={({ name }) => name}
          empty={null}
          columns={[
            { header: "Name", cell: ({ name }) => <Name>{name}</Name> },
            {
              header: "Email",
              wide: true,
              cell: ({ email }) => <Name className="text-muted">{email ?? "tokens only"}</Name>,
            },
            {
              header: "Role",
              cell: ({ role, disabled }) => (disabled ? <Badge tone="warn">disabled</Badge> : <Badge>{role}</Badge>),
            },
            { header: "Actions", hideHeader: true, right: true, cell: (person) => <PersonActions {...person} /> },
          ]}
        />
      </Card>
      <Card flush title="Open invitations">
        <Table
          label="Table of invitations"
          rows={invitations}
          keyOf={({ id }) => id}
          empty={<Empty title="No open invitations">Invite someone to get a link that you can send them.</Empty>}
          columns={[
            { header: "For", cell: ({ note }) => <Name>{note ?? "anyone with the link"}</Name> },
            { header: "Role", cell: ({ role }) => <Badge>{role}</Badge> },
            { header: "From", wide: true, cell: ({ invitedBy }) => <Name>{invitedBy ?? ""}</Name> },
            { header: "Expires", wide: true, cell: ({ expiresAt }) => <RelativeTime at={expiresAt} /> },
            {
              header: "Actions",
              hideHeader: true,
              right: true,
              cell: ({ id }) => (
                <FormDialog
                  small
                  trigger="Revoke"
                  title="Revoke this invitation"
                  submitLabel="Revoke the link"
                  variant="stop"
                  submit={() => revokeInvitation({ id })}
                />
              ),
            },
          ]}
        />
      </Card>
      <Card flush title="Tokens" actions={<NewToken />}>
        <CredentialsTable
          kind="token"
          rows={tokens}
          revoke={revokeToken}
          empty={<Empty title="No tokens">Make one for a person or a script that uses the API.</Empty>}
        />
      </Card>
    </Page>
  );
}
