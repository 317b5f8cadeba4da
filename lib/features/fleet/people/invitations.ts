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
import { refuseBlindAdmin, requireWithin } from "./guards";
import { askedReach, isWithin, limitsOf, reachColumns, reachFields, reachOf, UNLIMITED } from "./reach";
import { ROLES } from "./roles";
import { hashSecret, newSecret } from "./secrets";

export const INVITATION_LIFE_MS = 7 * DAY_MS;

export const newInvitationSchema = z.object({ role: z.enum(ROLES), ...reachFields, note: nameField.optional() });
type NewInvitation = z.infer<typeof newInvitationSchema>;

async function addInvitation(tx: Tx, actor: Actor, invitedBy: string | null, { role, note, ...asked }: NewInvitation) {
  const reach = askedReach(asked, UNLIMITED);
  refuseBlindAdmin(role, reach);
  const { secret, hash } = newSecret("invitation");
  const [id, expiresAt] = [newId("invitation"), tx.now + INVITATION_LIFE_MS];
  await tx.db.invitation.create({
    data: { id, hash, role, ...reachColumns(reach), note, invitedBy, createdAt: tx.now, expiresAt },
  });
  tx.append(
    { kind: "invitation.created", actor, facts: { id, role, ...limitsOf(reach) } },
    { content: note ? { note } : undefined },
  );
  return { id, path: `/join/${secret}`, expiresAt: toIso(expiresAt) };
}

export function invite(store: Store, admin: PersonCaller, invitation: NewInvitation) {
  requireWithin(admin, askedReach(invitation, UNLIMITED));
  return store.writer.write((tx) => addInvitation(tx, admin.actor, admin.name, invitation));
}

/** A team's admin does not count, since they cannot make one for the fleet. */
export const hasAdminSignIn = async (db: Db): Promise<boolean> =>
  (await db.person.count({ where: { role: "admin", tags: null, disabledAt: null, email: { not: null } } })) > 0;

/** A link for the first admin, while there is none. Only its hash is kept, so each start makes a new one. */
export async function inviteFirstAdmin(store: Store) {
  if (await hasAdminSignIn(store.db)) return undefined;
  return store.writer.write((tx) => addInvitation(tx, "system:start", null, { role: "admin" }));
}

export function revokeInvitation(store: Store, admin: PersonCaller, id: string) {
  return store.writer.write(async (tx) => {
    const open = await tx.db.invitation.findFirst({ where: { id, acceptedBy: null, revokedAt: null } });
    if (!open || !isWithin(reachOf(open), admin)) throw notFound("invitation", id);
    await tx.db.invitation.update({ where: { id }, data: { revokedAt: tx.now } });
    tx.append({ kind: "invitation.revoked", actor: admin.actor, facts: { id } });
    return { id };
  });
}

export async function revokePasswordLinks(tx: Tx, name: string): Promise<void> {
  const open = { resets: name, acceptedBy: null, revokedAt: null };
  await tx.db.invitation.updateMany({ where: open, data: { revokedAt: tx.now } });
}

export async function findOpenInvitation(db: Db, secret: string, now: number, purpose: "join" | "password" = "join") {
  const resets = purpose === "join" ? null : { not: null };
  const invitation = await db.invitation.findFirst({
    where: { hash: hashSecret(secret), resets, acceptedBy: null, revokedAt: null, expiresAt: { gt: now } },
  });
  // Every link for the first admin dies once there is one.
  return invitation && (invitation.invitedBy !== null || !(await hasAdminSignIn(db))) ? invitation : null;
}

export const closedInvitation = (): Problem =>
  new Problem(404, "unknown_invitation", "This link was used, revoked or has expired. Ask an admin for a new one.");
