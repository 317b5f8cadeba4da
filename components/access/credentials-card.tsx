"use client";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { CardHeading } from "@/components/ui/card";
import { RemoveDialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { TableCard } from "@/components/ui/table";
import { Code, Name } from "@/components/ui/text";
import { RelativeTime, Time } from "@/components/ui/time";
import type { Result } from "@/lib/base/result";
import type { CredentialRow } from "@/lib/features/fleet/people/queries";
import { RoleBadge } from "./role-badge";

interface CredentialsCardProps extends CardHeading {
  kind: "key" | "token";
  rows: CredentialRow[];
  empty: ReactNode;
  revoke(input: { id: string }): Promise<Result>;
}

/** `others` are the same agent's other keys. */
function LastUse({ row: { lastUsedAt, expired }, others }: { row: CredentialRow; others?: CredentialRow[] }) {
  if (lastUsedAt === null || expired) return null;
  const isOnlyOne = others?.every((other) => other.expired || other.lastUsedAt === null);
  return (
    <Notice tone={isOnlyOne ? "bad" : "warn"}>
      {isOnlyOne && "This is the only key that the agent uses, so the agent will stop. "}
      It was last used <RelativeTime at={lastUsedAt} />, to within a minute.
    </Notice>
  );
}

export function CredentialsCard({ kind, revoke, ...card }: CredentialsCardProps) {
  const expiry = ({ expired, expiresAt }: CredentialRow) =>
    expired ? <Badge tone="warn">expired</Badge> : expiresAt === null ? "never" : <Time at={expiresAt} />;
  return (
    <TableCard
      {...card}
      label={`Table of ${kind}s`}
      keyOf={(row) => row.id}
      columns={[
        {
          header: "Ends in",
          cell: ({ hint, label }) => (
            <>
              <Code>…{hint}</Code> {label && <Name>{label}</Name>}
            </>
          ),
        },
        kind === "token" && {
          header: "Holder",
          cell: (token) => (
            <>
              <Name>{token.owner}</Name> <RoleBadge {...token} />
            </>
          ),
        },
        {
          header: "Last used",
          wide: kind === "token",
          cell: ({ lastUsedAt }) => (lastUsedAt === null ? "never" : <RelativeTime at={lastUsedAt} />),
        },
        kind === "token" && {
          header: "Made by",
          wide: true,
          cell: ({ createdBy, takenOverBy }) => (
            <>
              <Name>{createdBy}</Name>
              {takenOverBy && (
                <span className="block text-muted text-xs">
                  taken over by <Name>{takenOverBy}</Name>
                </span>
              )}
            </>
          ),
        },
        { header: "Expires", cell: expiry },
        {
          header: "Actions",
          buttons: true,
          cell: (row) => (
            <RemoveDialog
              needs={kind === "key" ? "admin" : undefined}
              verb="Revoke"
              name={`the ${kind} that ends in ${row.hint}`}
              submitLabel={`Revoke the ${kind}`}
              submit={() => revoke({ id: row.id })}
            >
              <p>It stops working at once, and its open streams are closed. This cannot be undone.</p>
              <LastUse row={row} others={kind === "key" ? card.rows.filter(({ id }) => id !== row.id) : undefined} />
            </RemoveDialog>
          ),
        },
      ]}
    />
  );
}
