import type { Person } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { type Rights, rightsOf } from "@/lib/features/fleet/people/caller";
import { applyChange } from "@/lib/features/fleet/people/change-person";
import { isWithin, limitsOf, reachColumns } from "@/lib/features/fleet/people/reach";
import { removeSecondFactor } from "@/lib/features/fleet/people/second-factor";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import { rightsOfGroups } from "./groups";
import { type Identity, signInRefused } from "./provider";
import type { SsoSettings } from "./settings";

/** In better-auth's accounts, and at the end of the redirect address. */
export const PROVIDER_ID = "oidc";
const ACTOR = "system:single-sign-on";
/** For someone who has left every group. Their tokens follow it, and work again if they return. */
const NO_RIGHTS: Rights = { role: "viewer", tags: [], readsContent: false };

const timesOf = ({ now }: Tx) => ({ createdAt: new Date(now), updatedAt: new Date(now) });

const addAccount = (tx: Tx, { id: userId }: Person, { subject: accountId }: Identity) =>
  tx.db.account.create({ data: { id: newId("account"), userId, providerId: PROVIDER_ID, accountId, ...timesOf(tx) } });

async function setRights(tx: Tx, person: Person, rights: Rights): Promise<void> {
  const held = rightsOf(person);
  if (held.role === rights.role && isWithin(held, rights) && isWithin(rights, held)) return;
  await applyChange(tx, ACTOR, person, rights);
  // If this was the last admin, a link for the first one would otherwise work again.
  if (held.role === "admin")
    await tx.db.invitation.updateMany({ where: { invitedBy: null, revokedAt: null }, data: { revokedAt: tx.now } });
}

/** The password goes, or it would be a way in for someone whom the provider no longer knows. */
async function replacePassword(tx: Tx, name: string, identity: Identity): Promise<Person> {
  const person = await tx.db.person.findUniqueOrThrow({ where: { name } });
  // The browser may be signed in at the provider as somebody else.
  if (person.email !== identity.email)
    throw signInRefused("other_email", `You are ${person.email} here, but ${identity.email} at the identity provider.`);
  await tx.db.account.deleteMany({ where: { userId: person.id } });
  await tx.db.session.deleteMany({ where: { userId: person.id } });
  await removeSecondFactor(tx, `person:${name}`, name);
  await addAccount(tx, person, identity);
  tx.append({ kind: "person.moved_to_sso", actor: `person:${name}`, facts: { person: name } });
  return person;
}

/** Any admin can give a token's holder an email for a name, and that must not keep the email's owner out. */
async function freeName({ db }: Tx, email: string): Promise<string> {
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? "" : ` (${count})`;
    const name = email.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
    if (!(await db.person.findUnique({ where: { name } }))) return name;
  }
}

/** Having the same email does not make them someone who is here already. */
async function addPerson(tx: Tx, identity: Identity, rights: Rights): Promise<Person> {
  const { email } = identity;
  if (await tx.db.person.findFirst({ where: { email } })) {
    const advice = "If that is you, sign in with your password, and choose “Use single sign-on” on the Account screen.";
    throw signInRefused("email_taken", `Checksix already has someone as ${email}. ${advice}`);
  }
  const [{ role }, name] = [rights, await freeName(tx, email)];
  const data = { id: newId("person"), name, email, role, ...reachColumns(rights), ...timesOf(tx) };
  const person = await tx.db.person.create({ data });
  await addAccount(tx, person, identity);
  tx.append({ kind: "person.created", actor: ACTOR, facts: { person: name, role, ...limitsOf(rights) } });
  return person;
}

/**
 * Gives the person what their groups give now, and records the sign-in. Throws if they may not come in. `moving` names
 * someone who has just given their password, and their code if they have a second factor, so as to replace it.
 */
export async function admit(store: Store, settings: SsoSettings, identity: Identity, moving?: string) {
  const rights = rightsOfGroups(settings.grants, identity.groups);
  await store.writer.write(async (tx) => {
    const account = { providerId: PROVIDER_ID, accountId: identity.subject };
    const known = await tx.db.person.findFirst({ where: { accounts: { some: account } } });
    if (known && moving) throw signInRefused("account_taken", `At the identity provider you are ${known.name}.`);
    if (!rights) {
      if (!known) return;
      await setRights(tx, known, NO_RIGHTS);
      await tx.db.session.deleteMany({ where: { userId: known.id } });
      return;
    }
    const person = known ?? (await (moving ? replacePassword(tx, moving, identity) : addPerson(tx, identity, rights)));
    if (person.disabledAt !== null) throw signInRefused("person_disabled", `An admin has disabled ${person.name}.`);
    await setRights(tx, person, rights);
    await tx.db.account.updateMany({ where: account, data: { updatedAt: new Date(tx.now) } });
    tx.append({ kind: "person.signed_in", actor: `person:${person.name}`, facts: { by: "sso" } });
  });
  if (rights) return;
  const advice = "An admin gives groups their roles in CHECKSIX_OIDC_GROUPS.";
  throw signInRefused("no_group", `${identity.email} is in no group that has a role here. ${advice}`);
}
