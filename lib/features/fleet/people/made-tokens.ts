// Whoever makes a token sees its secret. So what a person made for others, and whatever was made with that, is theirs to use.

import type { Credential, Db } from "@/lib/base/db/types";
import { notFound } from "@/lib/base/problem";
import type { Fate, MadeToken } from "@/lib/features/fleet/answers";
import { commonReach, reachOf, UNLIMITED } from "./reach";

async function readAccess(db: Db) {
  const people = await db.person.findMany();
  // Also those that have ended, since others may have been made with them.
  const tokens = await db.credential.findMany({ where: { role: { not: null } }, orderBy: { createdAt: "asc" } });
  const signingIn = new Set(people.filter(({ email }) => email !== null).map(({ name }) => name));
  return { signingIn, reaches: new Map(people.map((person) => [person.name, reachOf(person)])), tokens };
}
type Access = Awaited<ReturnType<typeof readAccess>>;

/** The store says who made a thing and when, but not with which of their tokens. */
const couldHaveMade = ({ owner, createdAt, revokedAt, expiresAt }: Credential, maker: string, at: number): boolean =>
  maker === `person:${owner}` && createdAt <= at && at <= Math.min(revokedAt ?? Infinity, expiresAt ?? Infinity);

function trace({ signingIn, reaches, tokens }: Access, name: string, now: number) {
  const actor = `person:${name}`;
  const others = tokens.filter(({ owner }) => owner !== name);
  const theirs = new Set(others.filter(({ createdBy, takenOverBy }) => createdBy === actor || takenOverBy === actor));
  const makers: Credential[] = [];
  // The loop also visits what it adds.
  for (const token of theirs) {
    if (token.role !== "admin" || signingIn.has(token.owner)) continue;
    makers.push(token);
    for (const other of others) if (couldHaveMade(token, other.createdBy, other.createdAt)) theirs.add(other);
  }
  const fateOf = ({ owner, takenOverBy }: Credential): Fate =>
    signingIn.has(owner) ? "holder_signs_in" : takenOverBy === null || takenOverBy === actor ? "ends" : "taken_over";
  const usable = [...theirs].filter(({ revokedAt, expiresAt }) => revokedAt === null && (expiresAt ?? Infinity) > now);
  return {
    makers,
    tokens: usable.map((token) => {
      const { id, hash, hint, label, owner, role, createdBy, takenOverBy, lastUsedAt } = token;
      const reach = commonReach(reachOf(token), reaches.get(owner) ?? UNLIMITED);
      return {
        id,
        hash,
        reach,
        hint,
        label,
        holder: owner,
        role,
        createdBy,
        takenOverBy,
        lastUsedAt,
        fate: fateOf(token),
      };
    }),
  };
}

export type MadeBy = Awaited<ReturnType<typeof madeBy>>;

/** The tokens for other names that still work, and the open invitations, that came from this person. */
export async function madeBy(db: Db, name: string, now: number) {
  const { makers, tokens } = trace(await readAccess(db), name, now);
  const open = await db.invitation.findMany({ where: { acceptedBy: null, revokedAt: null, invitedBy: { not: null } } });
  const invitations = open.filter(
    ({ invitedBy, createdAt }) =>
      invitedBy === name || makers.some((token) => couldHaveMade(token, `person:${invitedBy}`, createdAt)),
  );
  return { tokens, invitations };
}

export async function listMadeTokens(db: Db, name: string, now: number): Promise<{ tokens: MadeToken[] }> {
  if (!(await db.person.findUnique({ where: { name } }))) throw notFound("person", name);
  return { tokens: trace(await readAccess(db), name, now).tokens.map(({ hash, reach, ...token }) => token) };
}

/** Checksix 0.1.0 left these working. One may be the on-call token, so a person decides which of them end. */
export async function tokensOfTheDisabled(db: Db, now: number): Promise<{ name: string; count: number }[]> {
  const [disabled, access] = [await db.person.findMany({ where: { disabledAt: { not: null } } }), await readAccess(db)];
  return disabled
    .map(({ name }) => ({ name, count: trace(access, name, now).tokens.filter(({ fate }) => fate === "ends").length }))
    .filter(({ count }) => count > 0);
}
