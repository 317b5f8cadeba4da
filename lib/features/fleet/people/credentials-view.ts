import type { Credential } from "@/lib/base/db/types";
import { DAY_MS } from "@/lib/base/time";
import { credentialsWith, unrevokedHashes } from "@/lib/features/fleet/store";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import { type Caller, personCaller, type Rights, rightsOf, unauthenticated } from "./caller";
import { LAPSE_AFTER_DAYS } from "./lapse";
import { commonReach, type Reach, reachOf } from "./reach";
import { asRole, atLeast } from "./roles";

export interface Credentials {
  /** Only what never changes of each. */
  byHash: Map<string, Pick<Credential, "owner" | "role" | "purpose" | "expiresAt"> & Reach>;
  /** People who are not disabled. */
  people: Map<string, Rights>;
  /** When the identity provider last vouched for each person who has no password. */
  signedOnAt: Map<string, number>;
}

const concernsAccess = anyOf("key.*", "token.*", "person.*");

export const credentialsView: View<Credentials> = {
  changedBy: (kind) => concernsAccess(kind) && kind !== "person.signed_out",
  async load(db, earlier) {
    const byHash: Credentials["byHash"] = new Map();
    const unknown: string[] = [];
    for (const hash of await unrevokedHashes(db)) {
      const known = earlier?.value.byHash.get(hash);
      if (known) byHash.set(hash, known);
      else unknown.push(hash);
    }
    for (const { hash, owner, role, purpose, expiresAt, ...limits } of await credentialsWith(db, unknown))
      byHash.set(hash, { owner, role, purpose, expiresAt, ...reachOf(limits) });
    const people = await db.person.findMany({ where: { disabledAt: null } });
    const signOns = await db.account.findMany({
      where: { password: null },
      select: { updatedAt: true, person: { select: { name: true } } },
    });
    return {
      byHash,
      signedOnAt: new Map(signOns.map(({ person, updatedAt }) => [person.name, updatedAt.getTime()])),
      people: new Map(people.map((person) => [person.name, rightsOf(person)])),
    };
  },
};

export const hasLapsed = ({ signedOnAt }: Credentials, name: string, now: number): boolean =>
  now - (signedOnAt.get(name) ?? now) > LAPSE_AFTER_DAYS * DAY_MS;

/** Who holds the key or token with this hash, or a 401. */
export function holderOf(credentials: Credentials, credentialHash: string, now: number): Caller {
  const { byHash, people } = credentials;
  const credential = byHash.get(credentialHash);
  if (!credential) throw unauthenticated("This key or token is unknown, or was revoked.");
  const { owner: name, expiresAt } = credential;
  if (expiresAt !== null && expiresAt <= now) throw unauthenticated("This key or token has expired.");
  if (credential.role === null)
    return { kind: "agent", name, actor: `agent:${name}`, credentialHash, isReplay: credential.purpose === "replay" };
  const [own, granted] = [people.get(name), asRole(credential.role)];
  if (!own) throw unauthenticated("The person who holds this token was disabled.");
  // Lowering a person's role or reach lowers their tokens with it.
  const role = atLeast(own.role, granted) ? granted : own.role;
  const person = personCaller(name, { role, ...commonReach(own, credential) });
  return { ...person, credentialHash, hasLapsed: hasLapsed(credentials, name, now) };
}

/** For streams, which outlive the request that opened them. */
export function stillStands(credentials: Credentials, caller: Caller, now: number): boolean {
  if (caller.credentialHash === undefined) return credentials.people.has(caller.name);
  try {
    holderOf(credentials, caller.credentialHash, now);
    return true;
  } catch {
    return false;
  }
}
