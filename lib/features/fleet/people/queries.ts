import type { Db, Prisma } from "@/lib/base/db/types";
import { rightsOf } from "./caller";
import { tokensOfTheDisabled } from "./made-tokens";
import { commonReach, manages, type Reach, reachOf, UNLIMITED } from "./reach";

const MAX_ACCESS_ROWS = 1000;

export type CredentialRow = Awaited<ReturnType<typeof listCredentials>>[number];

/** Those that have not been revoked, without their hashes. */
export async function listCredentials(db: Db, where: Prisma.CredentialWhereInput, now: number) {
  const rows = await db.credential.findMany({
    where: { ...where, revokedAt: null },
    omit: { hash: true },
    orderBy: { createdAt: "desc" },
    take: MAX_ACCESS_ROWS,
  });
  const holders = await db.person.findMany({
    where: { name: { in: rows.flatMap(({ role, owner }) => (role ? owner : [])) } },
  });
  const reaches = new Map(holders.map((person) => [person.name, reachOf(person)]));
  return rows.map((row) => ({
    ...row,
    ...commonReach(reachOf(row), (row.role && reaches.get(row.owner)) || UNLIMITED),
    expired: row.expiresAt !== null && row.expiresAt <= now,
  }));
}

export type People = Awaited<ReturnType<typeof readPeople>>;

/** A team's admin is shown those whom they can manage. */
export async function readPeople(db: Db, now: number, admin: Reach = UNLIMITED) {
  const people = await db.person.findMany({ orderBy: { name: "asc" }, take: MAX_ACCESS_ROWS });
  const invitations = await db.invitation.findMany({
    where: { acceptedBy: null, revokedAt: null, invitedBy: { not: null }, expiresAt: { gt: now } },
    omit: { hash: true },
    orderBy: { createdAt: "desc" },
    take: MAX_ACCESS_ROWS,
  });
  return {
    people: people
      .map((person) => ({
        name: person.name,
        email: person.email,
        ...rightsOf(person),
        disabled: person.disabledAt !== null,
        retired: person.retiredAt !== null,
      }))
      .filter((person) => manages(admin, person)),
    invitations: invitations.map((invitation) => ({ ...invitation, ...reachOf(invitation) })),
    leftBehind: await tokensOfTheDisabled(db, now),
    tokens: await listCredentials(db, { role: { not: null } }, now),
  };
}
