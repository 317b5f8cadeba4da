import { Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import { LAPSE_AFTER_DAYS } from "./lapse";
import { type Reach, reachOf } from "./reach";
import { asRole, atLeast, type Role } from "./roles";

export interface AgentCaller {
  kind: "agent";
  name: string;
  actor: Actor;
  /** The hash of its key, to check again later that the key still stands. */
  credentialHash: string;
  /** Its key is one that an admin made for a replay. */
  isReplay?: boolean;
}

/** A role, and how far it holds. */
export type Rights = Reach & { role: Role };

export interface PersonCaller extends Rights {
  kind: "person";
  name: string;
  actor: Actor;
  /** Absent for a sign-in. */
  credentialHash?: string;
  /** Their last single sign-on is too long ago, so they can only halt. */
  hasLapsed?: boolean;
}

export type Caller = AgentCaller | PersonCaller;

export const personCaller = (name: string, rights: Rights): PersonCaller => ({
  kind: "person",
  name,
  actor: `person:${name}`,
  ...rights,
});

export const rightsOf = (row: Parameters<typeof reachOf>[0] & { role: string }): Rights => ({
  role: asRole(row.role),
  ...reachOf(row),
});

export const unauthenticated = (message: string): Problem => new Problem(401, "unauthenticated", message);

export function requireRole(person: { name: string; role: Role }, needed: Role): void {
  if (atLeast(person.role, needed)) return;
  throw new Problem(403, "forbidden", `This needs the ${needed} role, and ${person.name} acts as ${person.role}.`);
}

export function refuseLapsed({ name, hasLapsed }: Pick<PersonCaller, "name" | "hasLapsed">): void {
  if (!hasLapsed) return;
  const message = `${name} has not signed in for ${LAPSE_AFTER_DAYS} days, so their tokens and Slack link can only halt. One single sign-on restores them.`;
  throw new Problem(403, "sign_in_lapsed", message);
}
