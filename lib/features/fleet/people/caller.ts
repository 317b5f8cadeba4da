import { Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import { type Reach, reachOf } from "./reach";
import { asRole, atLeast, type Role } from "./roles";

export interface AgentCaller {
  kind: "agent";
  name: string;
  actor: Actor;
  /** The hash of its key, to check again later that the key still stands. */
  credentialHash: string;
}

/** A role, and how far it holds. */
export type Rights = Reach & { role: Role };

export interface PersonCaller extends Rights {
  kind: "person";
  name: string;
  actor: Actor;
  /** Absent for a sign-in. */
  credentialHash?: string;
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
