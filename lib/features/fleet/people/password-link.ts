// For someone who has forgotten their password. The link is stored as an invitation, and so ends as one does: when it
// is used or revoked, or when its maker is no longer an admin of the whole fleet. It also ends when its person is
// disabled, or their password changes.
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { conflict, notFound } from "@/lib/base/problem";
import { DAY_MS, toIso } from "@/lib/base/time";
import type { Store } from "@/lib/ledger/store";
import type { PersonCaller } from "./caller";
import { setPassword } from "./change-password";
import { closedInvitation, findOpenInvitation, revokePasswordLinks } from "./invitations";
import { hashPassword } from "./join";
import { newSecret } from "./secrets";
import { passwordField } from "./sign-in-fields";

export const PASSWORD_LINK_LIFE_MS = DAY_MS;

export const newPasswordSchema = z.object({ link: z.string(), password: passwordField });

const findWithPassword = (db: Db, name: string) =>
  db.person.findFirst({ where: { name, disabledAt: null, accounts: { some: { password: { not: null } } } } });

/** The old password works until the link is used. An earlier link ends. */
export function makePasswordLink(store: Store, admin: PersonCaller, name: string) {
  if (name === admin.name) throw conflict("own_account", "Change your own password on the Account screen.");
  return store.writer.write(async (tx) => {
    if (!(await tx.db.person.findUnique({ where: { name } }))) throw notFound("person", name);
    if (!(await findWithPassword(tx.db, name)))
      throw conflict("no_sign_in", `${name} is disabled, or does not sign in with a password.`);
    await revokePasswordLinks(tx, name);
    const { secret, hash } = newSecret("invitation");
    const [id, expiresAt] = [newId("invitation"), tx.now + PASSWORD_LINK_LIFE_MS];
    await tx.db.invitation.create({
      data: { id, hash, resets: name, role: "viewer", invitedBy: admin.name, createdAt: tx.now, expiresAt },
    });
    tx.append({ kind: "person.password_link_made", actor: admin.actor, facts: { id, person: name } });
    return { id, path: `/join/${secret}`, expiresAt: toIso(expiresAt) };
  });
}

export async function findPasswordLink(db: Db, secret: string, now: number) {
  const link = await findOpenInvitation(db, secret, now, "password");
  const person = link?.resets ? await findWithPassword(db, link.resets) : null;
  return link && person && { id: link.id, person };
}

/** It signs nobody in, so a second factor is still asked for. */
export async function redeemPasswordLink(store: Store, { link, password }: z.infer<typeof newPasswordSchema>) {
  // Hashing is slow on purpose, so strangers must not be able to ask for it.
  if (!(await findPasswordLink(store.db, link, store.now()))) throw closedInvitation();
  const passwordHash = await hashPassword(password);
  await store.writer.write(async (tx) => {
    const found = await findPasswordLink(tx.db, link, tx.now);
    if (!found) throw closedInvitation();
    const { id, person } = found;
    await tx.db.invitation.update({ where: { id }, data: { acceptedBy: person.name } });
    await setPassword(tx, `person:${person.name}`, person, passwordHash);
  });
}
