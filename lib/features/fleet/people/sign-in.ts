import { z } from "zod";
import { Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { signInAttempts } from "./attempts";
import { authOf } from "./better-auth";
import { type PersonCaller, personCaller, rightsOf, unauthenticated } from "./caller";
import { credentialsView } from "./credentials-view";
import { checkCode, codeField } from "./second-factor";
import { emailField, MAX_PASSWORD_LENGTH } from "./sign-in-fields";

export const signInSchema = z.object({
  email: emailField,
  password: z.string().max(MAX_PASSWORD_LENGTH),
  code: codeField.optional(),
});
type SignIn = z.infer<typeof signInSchema>;

const wrongSignIn = () => new Problem(401, "wrong_sign_in", "The email or the password is wrong.");

/** Checks a password without writing anything. Alone, it does not say who someone is: they may have a second factor. */
export async function checkPassword(core: Core, { email, password }: SignIn, address: string): Promise<PersonCaller> {
  const succeeded = core.service(signInAttempts).begin(email, address);
  const { password: passwords } = await (await authOf(core)).$context;
  const person = await core.db.person.findFirst({ where: { email, disabledAt: null }, include: { accounts: true } });
  const hash = person?.accounts[0]?.password;
  // An unknown email takes as long as a known one.
  const matches = hash ? await passwords.verify({ hash, password }) : (await passwords.hash(password)) && false;
  if (!person || !matches) throw wrongSignIn();
  succeeded();
  return personCaller(person.name, rightsOf(person));
}

/**
 * For the kill switch, which waits for no write. It also takes an app's code that was just used, so that nobody who has
 * to send the form again waits for the next.
 */
export async function checkInEmergency(core: Core, given: SignIn, address: string): Promise<PersonCaller> {
  const person = await checkPassword(core, given, address);
  const spendCode = await checkCode(core, person.name, given.code);
  if (spendCode) core.writer.write(spendCode).catch(() => {});
  return person;
}

/** Returns the cookies to set, and only once the ledger has the sign-in. */
export async function signIn(core: Core, { code, ...body }: SignIn, address: string): Promise<string[]> {
  const { name, actor } = await checkPassword(core, body, address);
  const spendCode = await checkCode(core, name, code);
  if (spendCode) await core.writer.write(spendCode);
  const { api } = await authOf(core);
  const { headers } = await api.signInEmail({ body, returnHeaders: true });
  await core.writer.write((tx) => tx.append({ kind: "person.signed_in", actor }));
  return headers.getSetCookie();
}

export async function signOut(core: Core, { actor }: PersonCaller, cookie: string): Promise<string[]> {
  const { api } = await authOf(core);
  const { headers } = await api.signOut({ headers: new Headers({ cookie }), returnHeaders: true });
  await core.writer.write((tx) => tx.append({ kind: "person.signed_out", actor }));
  return headers.getSetCookie();
}

export async function authenticateCookie(core: Core, cookie: string): Promise<PersonCaller> {
  const { api } = await authOf(core);
  const name = (await api.getSession({ headers: new Headers({ cookie }) }))?.user.name;
  const rights = name === undefined ? undefined : (await core.writer.view(credentialsView)).people.get(name);
  if (name === undefined || !rights) throw unauthenticated("Sign in, or send a token as `Authorization: Bearer`.");
  return personCaller(name, rights);
}
