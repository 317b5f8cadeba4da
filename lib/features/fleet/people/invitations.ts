import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { notFound, Problem } from "@/lib/base/problem";
import { DAY_MS, toIso } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField } from "@/lib/rules/fields";
import type { PersonCaller } from "./caller";
import { ROLES } from "./roles";
import { hashSecret, newSecret } from "./secrets";

export const INVITATION_LIFE_MS = 7 * DAY_MS;

export const newInvitationSchema = z.object({ role: z.enum(ROLES), note: nameField.optional() });
type NewInvitation = z.infer<typeof newInvitationSchema>;

async function addInvitation(tx: Tx, actor: Actor, invitedBy: string | null, { role, note }: NewInvitation) {
  const { secret, hash } = newSecret("invitation");
  const [id, expiresAt] = [newId("invitation"), tx.now + INVITATION_LIFE_MS];
  await tx.db.invitation.create({ data: { id, hash, role, note, invitedBy, createdAt: tx.now, expiresAt } });
  tx.append({ kind: "invitation.created", actor, facts: { id, role } });
  return { id, path: `/join/${secret}`, expiresAt: toIso(expiresAt) };
}

export const invite = (store: Store, admin: PersonCaller, invitation: NewInvitation) =>
  store.writer.write((tx) => addInvitation(tx, admin.actor, admin.name, invitation));

export const hasAdminSignIn = async (db: Db): Promise<boolean> =>
  (await db.person.count({ where: { role: "admin", disabledAt: null, email: { not: null } } })) > 0;

/** A link for the first admin, while there is none. Only its hash is kept, so each start makes a new one. */
export async function inviteFirstAdmin(store: Store) {
  if (await hasAdminSignIn(store.db)) return undefined;
  return store.writer.write((tx) => addInvitation(tx, "system:start", null, { role: "admin" }));
}

export function revokeInvitation(store: Store, admin: PersonCaller, id: string) {
  return store.writer.write(async (tx) => {
    const { count } = await tx.db.invitation.updateMany({
      where: { id, acceptedBy: null, revokedAt: null },
      data: { revokedAt: tx.now },
    });
    if (count === 0) throw notFound("invitation", id);
    tx.append({ kind: "invitation.revoked", actor: admin.actor, facts: { id } });
    return { id };
  });
}

export async function findOpenInvitation(db: Db, secret: string, now: number) {
  const invitation = await db.invitation.findFirst({
    where: { hash: hashSecret(secret), acceptedBy: null, revokedAt: null, expiresAt: { gt: now } },
  });
  // Every link for the first admin dies once there is one.
  return invitation && (invitation.invitedBy !== null || !(await hasAdminSignIn(db))) ? invitation : null;
}

export const closedInvitation = (): Problem =>
  new Problem(404, "unknown_invitation", "This link was used, revoked or has expired. Ask an admin for a new one.");
