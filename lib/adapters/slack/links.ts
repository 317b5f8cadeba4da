// Slack vouches for a user's id, and not for who that is here. A person proves it by giving in Slack a code that Checksix
// showed them. An email would not do: a workspace's admins can set anyone's.
import { randomBytes } from "node:crypto";
import { conflict, notFound, Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { type PersonCaller, personCaller, requireRole } from "@/lib/features/fleet/people/caller";
import { credentialsView, hasLapsed } from "@/lib/features/fleet/people/credentials-view";
import { manages, reachOf } from "@/lib/features/fleet/people/reach";
import { hashSecret } from "@/lib/features/fleet/people/secrets";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import { requireSlack } from "./settings";

const CODE_LIFE_MS = 10 * MINUTE_MS;
const CODE_BYTES = 12;

export interface SlackUser {
  workspace: string;
  id: string;
}

const accountOf = ({ workspace, id }: SlackUser): string => `${workspace} ${id}`;

/** In memory, so that a halt from Slack works while the store does not. */
export const linksView: View<Map<string | null, string>> = {
  changedBy: anyOf("person.slack_linked", "person.slack_unlinked", "person.disabled"),
  load: async (db) => new Map((await db.slackLink.findMany()).map(({ account, person }) => [account, person])),
};

/** The person that a Slack user acts as, with the role and the teams that they have now. */
export async function personOf(core: Core, user: SlackUser): Promise<PersonCaller> {
  const linked = async () => (await core.writer.view(linksView)).get(accountOf(user));
  // Another core may have linked them a moment ago.
  const name = (await linked()) ?? (await core.writer.catchUp().then(linked));
  const credentials = await core.writer.view(credentialsView);
  const rights = name === undefined ? undefined : credentials.people.get(name);
  if (name !== undefined && rights)
    return { ...personCaller(name, rights), hasLapsed: hasLapsed(credentials, name, core.now()) };
  throw new Problem(403, "not_linked", `Your Slack account is not linked to Checksix. Link it at ${core.url}/account`);
}

export function newLinkCode(core: Core, { name: person, credentialHash }: PersonCaller) {
  requireSlack(core);
  // A link has all of the person's rights, and would outlast the token.
  if (credentialHash !== undefined) throw new Problem(403, "sign_in_needed", "Sign in to link Slack. A token cannot.");
  const code = randomBytes(CODE_BYTES).toString("hex");
  return core.writer.write(async ({ db, now }) => {
    const update = { codeHash: hashSecret(code), codeExpiresAt: now + CODE_LIFE_MS };
    await db.slackLink.upsert({ where: { person }, create: { person, ...update }, update });
    return { code, expiresAt: new Date(update.codeExpiresAt).toISOString() };
  });
}

/** Returns the person's name. */
export function link(store: Store, user: SlackUser, userName: string, code: string): Promise<string> {
  const account = accountOf(user);
  return store.writer.write(async (tx) => {
    const where = { codeHash: hashSecret(code), codeExpiresAt: { gt: tx.now } };
    const person = (await tx.db.slackLink.findFirst({ where }))?.person;
    if (!person) throw new Problem(404, "unknown_code", "This code is wrong, was used or has expired. Get a new one.");
    const other = await tx.db.slackLink.findFirst({ where: { account, person: { not: person } } });
    if (other)
      throw conflict("already_linked", `Your Slack account is linked to ${other.person}. Unlink it there first.`);
    await tx.db.slackLink.update({
      where: { person },
      data: { account, userName, codeHash: null, codeExpiresAt: null },
    });
    tx.append({ kind: "person.slack_linked", actor: `person:${person}`, facts: { person, account } });
    return person;
  });
}

/** Anyone can end their own link, and an admin that of their people. */
export function unlink(store: Store, caller: PersonCaller, name: string): Promise<void> {
  if (name !== caller.name) requireRole(caller, "admin");
  return store.writer.write(async (tx) => {
    const person = await tx.db.person.findUnique({ where: { name } });
    if (!person || (name !== caller.name && !manages(caller, reachOf(person)))) throw notFound("person", name);
    const { count } = await tx.db.slackLink.deleteMany({ where: { person: name } });
    if (count > 0) tx.append({ kind: "person.slack_unlinked", actor: caller.actor, facts: { person: name } });
  });
}
