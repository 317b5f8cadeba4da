import type { Db, Prisma } from "@/lib/base/db/types";
import { tokensOfTheDisabled } from "./made-tokens";
import { asRole } from "./roles";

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
  return rows.map((row) => ({ ...row, expired: row.expiresAt !== null && row.expiresAt <= now }));
}

export type People = Awaited<ReturnType<typeof readPeople>>;

export async function readPeople(db: Db, now: number) {
  const people = await db.person.findMany({ orderBy: { name: "asc" }, take: MAX_ACCESS_ROWS });
  return {
    people: people.map(({ name, email, role, disabledAt }) => ({
      name,
      email,
      role: asRole(role),
      disabled: disabledAt !== null,
    })),
    invitations: await db.invitation.findMany({
      where: { acceptedBy: null, revokedAt: null, invitedBy: { not: null }, expiresAt: { gt: now } },
      omit: { hash: true },
      orderBy: { createdAt: "desc" },
      take: MAX_ACCESS_ROWS,
    }),
    leftBehind: await tokensOfTheDisabled(db, now),
    tokens: await listCredentials(db, { role: { not: null } }, now),
  };
}
