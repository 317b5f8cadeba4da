import { z } from "zod";
import type { Person } from "@/lib/base/db/types";
import { conflict, isProblem, notFound, Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { authOf } from "./better-auth";
import type { PersonCaller } from "./caller";
import { revokePasswordLinks } from "./invitations";
import { hashPassword } from "./join";
import { removeSecondFactor } from "./second-factor";
import { checkPassword } from "./sign-in";
import { MAX_PASSWORD_LENGTH, passwordField } from "./sign-in-fields";

export const passwordProofSchema = z.object({ currentPassword: z.string().max(MAX_PASSWORD_LENGTH) });
export const passwordChangeSchema = passwordProofSchema.extend({ newPassword: passwordField });

/** Where a request comes from. */
export interface Visit {
  address: string;
  cookie?: string;
}

/** Not a 401, which would say that the sign-in is over. */
const wrongPassword = () =>
  new Problem(403, "wrong_password", "The current password is wrong.", { path: "currentPassword" });

/** Before a change to how someone signs in. Gives their account, and a filter for their sign-ins but the one in use. */
export async function confirmPassword(core: Core, name: string, password: string, { address, cookie = "" }: Visit) {
  const person = await core.db.person.findUnique({ where: { name }, include: { accounts: true } });
  const account = person?.accounts[0];
  if (!person?.email || !account?.password) throw conflict("no_sign_in", `${name} has no password.`);
  await checkPassword(core, { email: person.email, password }, address).catch((error) => {
    throw isProblem(error) && error.code === "wrong_sign_in" ? wrongPassword() : error;
  });
  const { api } = await authOf(core);
  const kept = await api.getSession({ headers: new Headers({ cookie }) });
  return { account, otherSignIns: { userId: person.id, id: { not: kept?.session.id ?? "" } } };
}

/** Ends the person's other sign-ins, in case the old password was stolen. */
export async function changePassword(
  core: Core,
  { name, actor }: PersonCaller,
  { currentPassword, newPassword }: z.infer<typeof passwordChangeSchema>,
  visit: Visit,
): Promise<void> {
  const { account, otherSignIns } = await confirmPassword(core, name, currentPassword, visit);
  const password = await hashPassword(newPassword);
  await core.writer.write(async (tx) => {
    // Hashing is slow, and the password may have been reset meanwhile.
    const unchanged = { id: account.id, password: account.password };
    const { count } = await tx.db.account.updateMany({ where: unchanged, data: { password } });
    if (count === 0) throw wrongPassword();
    await tx.db.session.deleteMany({ where: otherSignIns });
    await revokePasswordLinks(tx, name);
    tx.append({ kind: "person.password_changed", actor, facts: { person: name } });
  });
}

/** Also ends the person's sign-ins, in case the old password was stolen and not just forgotten. */
export async function setPassword(tx: Tx, actor: Actor, { id, name }: Person, passwordHash: string): Promise<void> {
  const data = { providerId: "credential", accountId: id, password: passwordHash };
  await tx.db.account.updateMany({ where: { userId: id }, data });
  await tx.db.session.deleteMany({ where: { userId: id } });
  await revokePasswordLinks(tx, name);
  tx.append({ kind: "person.password_reset", actor, facts: { person: name } });
}

/** For someone who came by single sign-on, the password takes its place. */
export async function resetPassword(
  store: Store,
  actor: Actor,
  nameOrEmail: string,
  password: string,
  options: { removeSecondFactor?: boolean } = {},
): Promise<void> {
  const passwordHash = await hashPassword(password);
  await store.writer.write(async (tx) => {
    const where = { email: { not: null }, OR: [{ name: nameOrEmail }, { email: nameOrEmail.toLowerCase() }] };
    const person = await tx.db.person.findFirst({ where });
    if (!person) throw notFound("sign-in", nameOrEmail);
    await setPassword(tx, actor, person, passwordHash);
    if (options.removeSecondFactor) await removeSecondFactor(tx, actor, person.name);
  });
}
