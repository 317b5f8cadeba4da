import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { conflict } from "@/lib/base/problem";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { plainNameField } from "@/lib/rules/fields";
import { closedInvitation, findOpenInvitation } from "./invitations";
import { limitsOf, type Reach, reachColumns, reachOf, UNLIMITED } from "./reach";
import { emailField, passwordField } from "./sign-in-fields";

export const joinSchema = z.object({
  invitation: z.string(),
  name: plainNameField,
  email: emailField,
  password: passwordField,
});

/** better-auth is loaded only when a password is in play. */
export const hashPassword = async (password: string): Promise<string> =>
  (await import("better-auth/crypto")).hashPassword(password);

interface NewSignIn {
  name: string;
  email: string;
  role: string;
  reach?: Reach;
  passwordHash: string;
}

/** Writes the rows that better-auth signs people in from. */
export async function addSignIn(
  tx: Tx,
  { name, email, role, reach = UNLIMITED, passwordHash }: NewSignIn,
): Promise<void> {
  const taken = await tx.db.person.findFirst({ where: { OR: [{ name }, { email }] } });
  if (taken?.email === email) throw conflict("email_taken", "Someone already signs in with this email.", "email");
  if (taken) throw conflict("name_taken", `The name ${name} is taken. The ledger tells people apart by name.`, "name");
  const times = { createdAt: new Date(tx.now), updatedAt: new Date(tx.now) };
  const id = newId("person");
  await tx.db.person.create({ data: { id, name, email, role, ...reachColumns(reach), ...times } });
  const account = { userId: id, accountId: id, providerId: "credential", password: passwordHash };
  await tx.db.account.create({ data: { id: newId("account"), ...account, ...times } });
}

/** The only way to get a sign-in: better-auth's own sign-up is never exposed. */
export async function join(
  store: Store,
  { invitation: secret, name, email, password }: z.infer<typeof joinSchema>,
): Promise<void> {
  // Hashing is slow on purpose, so strangers must not be able to ask for it.
  if (!(await findOpenInvitation(store.db, secret, store.now()))) throw closedInvitation();
  const passwordHash = await hashPassword(password);
  await store.writer.write(async (tx) => {
    const invitation = await findOpenInvitation(tx.db, secret, tx.now);
    if (!invitation) throw closedInvitation();
    const { id, role } = invitation;
    const reach = reachOf(invitation);
    await addSignIn(tx, { name, email, role, reach, passwordHash });
    await tx.db.invitation.update({ where: { id }, data: { acceptedBy: name } });
    tx.append({
      kind: "person.joined",
      actor: `person:${name}`,
      facts: { person: name, role, ...limitsOf(reach), invitation: id },
    });
  });
}
