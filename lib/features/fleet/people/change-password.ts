import { z } from "zod";
import { conflict, isProblem, notFound, Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { authOf } from "./better-auth";
import type { PersonCaller } from "./caller";
import { hashPassword } from "./join";
import { checkPassword } from "./sign-in";
import { MAX_PASSWORD_LENGTH, passwordField } from "./sign-in-fields";

export const passwordChangeSchema = z.object({
  currentPassword: z.string().max(MAX_PASSWORD_LENGTH),
  newPassword: passwordField,
});

/** Not a 401, which would say that the sign-in is over. */
const wrongPassword = () =>
  new Problem(403, "wrong_password", "The current password is wrong.", { path: "currentPassword" });

/** Ends every sign-in but the one in `cookie`, in case the old password was stolen. */
export async function changePassword(
  core: Core,
  { name, actor }: PersonCaller,
  { currentPassword, newPassword }: z.infer<typeof passwordChangeSchema>,
  { address, cookie = "" }: { address: string; cookie?: string },
): Promise<void> {
  const person = await core.db.person.findUnique({ where: { name }, include: { accounts: true } });
  if (!person?.email) throw conflict("no_sign_in", `${name} has tokens only, and no password.`);
  await checkPassword(core, { email: person.email, password: currentPassword }, address).catch((error) => {
    throw isProblem(error) && error.code === "wrong_sign_in" ? wrongPassword() : error;
  });
  const { api } = await authOf(core);
  const kept = await api.getSession({ headers: new Headers({ cookie }) });
  const password = await hashPassword(newPassword);
  await core.writer.write(async (tx) => {
    // Hashing is slow, and the password may have been reset meanwhile.
    const unchanged = { userId: person.id, password: person.accounts[0]?.password };
    const { count } = await tx.db.account.updateMany({ where: unchanged, data: { password } });
    if (count === 0) throw wrongPassword();
    await tx.db.session.deleteMany({ where: { userId: person.id, id: { not: kept?.session.id ?? "" } } });
    tx.append({ kind: "person.password_changed", actor, facts: { person: name } });
  });
}

/** Also ends the person's sign-ins, in case the old password was stolen and not just forgotten. */
export async function resetPassword(store: Store, actor: Actor, nameOrEmail: string, password: string): Promise<void> {
  const passwordHash = await hashPassword(password);
  await store.writer.write(async (tx) => {
    const where = { email: { not: null }, OR: [{ name: nameOrEmail }, { email: nameOrEmail.toLowerCase() }] };
    const person = await tx.db.person.findFirst({ where });
    if (!person) throw notFound("sign-in", nameOrEmail);
    await tx.db.account.updateMany({ where: { userId: person.id }, data: { password: passwordHash } });
    await tx.db.session.deleteMany({ where: { userId: person.id } });
    tx.append({ kind: "person.password_reset", actor, facts: { person: person.name } });
  });
}
