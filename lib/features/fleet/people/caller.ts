import { Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import { atLeast, type Role } from "./roles";

export interface AgentCaller {
  kind: "agent";
  name: string;
  actor: Actor;
  /** The hash of its key, to check again later that the key still stands. */
  credentialHash: string;
}

export interface PersonCaller {
  kind: "person";
  name: string;
  actor: Actor;
  role: Role;
  /** Absent for a sign-in. */
  credentialHash?: string;
}

export type Caller = AgentCaller | PersonCaller;

export const unauthenticated = (message: string): Problem => new Problem(401, "unauthenticated", message);

export function requireRole(person: { name: string; role: Role }, needed: Role): void {
  if (atLeast(person.role, needed)) return;
  throw new Problem(403, "forbidden", `This needs the ${needed} role, and ${person.name} acts as ${person.role}.`);
}
