import { notFound } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { hashPassword } from "./join";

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
