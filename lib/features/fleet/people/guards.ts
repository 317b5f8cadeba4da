// Whether a person may act on something. What is another team's is a 404, as if it did not exist.
import { invalid, notFound, Problem } from "@/lib/base/problem";
import type { Scope } from "@/lib/rules/scope";
import type { PersonCaller } from "./caller";
import { describeReach, isWithin, type Reach, reachesAgent, reachesTag } from "./reach";
import type { Role } from "./roles";

type Person = Reach & Pick<PersonCaller, "name">;
/** The roster will do. */
type Agents = ReadonlyMap<string, { tags: string[] }>;

export const beyondReach = (person: Person, what: string): Problem =>
  new Problem(403, "forbidden", `${what}, and the role of ${person.name} holds over ${describeReach(person)}.`);

export function requireFleet(person: Person): void {
  if (person.tags !== null) throw beyondReach(person, "This concerns the whole fleet");
}

export function requireContent(person: Person): void {
  if (!person.readsContent) throw beyondReach(person, "This needs the right to read content");
}

export function requireTag(person: Person, tag: string): void {
  if (!reachesTag(person, tag)) throw notFound("tag", tag);
}

export function requireAgent(person: Person, agents: Agents, name: string): void {
  if (!reachesAgent(person, agents.get(name) ?? { tags: [] })) throw notFound("agent", name);
}

export function requireScope(person: Person, agents: Agents, scope: Scope): void {
  if (scope.kind === "fleet") requireFleet(person);
  else if (scope.kind === "tag") requireTag(person, scope.tag);
  else requireAgent(person, agents, scope.agent);
}

/** Nobody gives more than they have. */
export function requireWithin(giver: Person, given: Reach): void {
  if (!isWithin(given, giver)) throw beyondReach(giver, `This would give access to ${describeReach(given)}`);
}

/** An admin holds agents' keys and sets where their traffic goes, so withholding content from one would be a pretence. */
export function refuseBlindAdmin(role: Role, { readsContent }: Reach): void {
  if (role === "admin" && !readsContent) throw invalid("readsContent", "cannot be withheld from an admin");
}
