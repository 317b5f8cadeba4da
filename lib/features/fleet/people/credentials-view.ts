import type { Credential } from "@/lib/base/db/types";
import { credentialsWith, unrevokedHashes } from "@/lib/features/fleet/store";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import { type Caller, unauthenticated } from "./caller";
import { asRole, atLeast, type Role } from "./roles";

export interface Credentials {
  /** Only what never changes of each. */
  byHash: Map<string, Pick<Credential, "owner" | "role" | "expiresAt">>;
  /** People who are not disabled. */
  roles: Map<string, Role>;
}

const concernsAccess = anyOf("key.*", "token.*", "person.*");

export const credentialsView: View<Credentials> = {
  changedBy: (kind) => concernsAccess(kind) && kind !== "person.signed_in" && kind !== "person.signed_out",
  async load(db, earlier) {
    const byHash: Credentials["byHash"] = new Map();
    const unknown: string[] = [];
    for (const hash of await unrevokedHashes(db)) {
      const known = earlier?.value.byHash.get(hash);
      if (known) byHash.set(hash, known);
      else unknown.push(hash);
    }
    for (const { hash, owner, role, expiresAt } of await credentialsWith(db, unknown))
      byHash.set(hash, { owner, role, expiresAt });
    const people = await db.person.findMany({ where: { disabledAt: null }, select: { name: true, role: true } });
    return {
      byHash,
      roles: new Map(people.map(({ name, role }) => [name, asRole(role)])),
    };
  },
};

/** Who holds the key or token with this hash, or a 401. */
export function holderOf({ byHash, roles }: Credentials, credentialHash: string, now: number): Caller {
  const credential = byHash.get(credentialHash);
  if (!credential) throw unauthenticated("This key or token is unknown, or was revoked.");
  const { owner: name, expiresAt } = credential;
  if (expiresAt !== null && expiresAt <= now) throw unauthenticated("This key or token has expired.");
  if (credential.role === null) return { kind: "agent", name, actor: `agent:${name}`, credentialHash };
  const [own, granted] = [roles.get(name), asRole(credential.role)];
  if (!own) throw unauthenticated("The person who holds this token was disabled.");
  // Lowering a person's role lowers their tokens with it.
  return { kind: "person", name, actor: `person:${name}`, role: atLeast(own, granted) ? granted : own, credentialHash };
}

/** For streams, which outlive the request that opened them. */
export function stillStands(credentials: Credentials, caller: Caller, now: number): boolean {
  if (caller.credentialHash === undefined) return credentials.roles.has(caller.name);
  try {
    holderOf(credentials, caller.credentialHash, now);
    return true;
  } catch {
    return false;
  }
}
