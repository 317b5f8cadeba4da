// Whom a scope covers. Halts, receipts, previews, drills, alerts and the clock of a hold all ask here.
import { z } from "zod";
import { nameField } from "./fields";

// Strict, because a misspelt field must not quietly widen or narrow a halt.
export const scopeSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("fleet") }),
  z.strictObject({ kind: z.literal("tag"), tag: nameField }),
  z.strictObject({ kind: z.literal("agent"), agent: nameField }),
  z.strictObject({ kind: z.literal("run"), agent: nameField, run: nameField }),
]);
export type Scope = z.infer<typeof scopeSchema>;

/** Stands for a name that belongs to another team than the reader's. */
export const ANOTHER_TEAM = "(another team)";

export const isOfAnotherTeam = (scope: Scope): boolean => "agent" in scope && scope.agent === ANOTHER_TEAM;

/** A halt's scope, with whom it has come to hold. */
export interface Extent {
  scope: Scope;
  /** Every agent that has had a tag scope's tag during the halt. Only a release lets one go. */
  taggedAgents: string[];
  releasedAgents: string[];
  /** A halt of one turn covers its whole conversation, which has the id of its first run. */
  conversationId?: number;
}

type Unreleased = Omit<Extent, "releasedAgents">;
type TaggedAgent = { name: string; tags: string[] };
type Agents = ReadonlyMap<string, TaggedAgent>;

/** The agents that it names, in whole or for one run. Undefined stands for all. The rest of this file builds on it. */
export function agentsNamed({ scope, taggedAgents }: Unreleased): string[] | undefined {
  if (scope.kind === "fleet") return undefined;
  return scope.kind === "tag" ? taggedAgents : [scope.agent];
}

const names = (halt: Unreleased, agent: string): boolean => agentsNamed(halt)?.includes(agent) ?? true;

export const agentsUnder = (halt: Unreleased, agents: Agents): string[] => agentsNamed(halt) ?? [...agents.keys()];

/** Whether it is the scope of a tag that the agent has now. */
export const isTaggedBy = (scope: Scope, { tags }: Pick<TaggedAgent, "tags">): boolean =>
  scope.kind === "tag" && tags.includes(scope.tag);

/** Adds the agents that have a tag scope's tag now. */
export function withTagged<Halt extends Unreleased>(halt: Halt, agents: Agents): Halt {
  const tagged = [...agents.values()].filter((agent) => isTaggedBy(halt.scope, agent)).map(({ name }) => name);
  return tagged.length === 0 ? halt : { ...halt, taggedAgents: [...new Set([...halt.taggedAgents, ...tagged])] };
}

/** What a halt that began now would hold. */
export const extentNow = (scope: Scope, agents: Agents): Extent =>
  withTagged<Extent>({ scope, taggedAgents: [], releasedAgents: [] }, agents);

export const agentsIn = (scope: Scope, agents: Agents): string[] => agentsUnder(extentNow(scope, agents), agents);

/** An agent, or one of its runs. */
export interface Member {
  agent: string;
  name?: string;
  conversationId?: number | null;
}

function holds(halt: Extent, { agent, name, conversationId }: Member): boolean {
  const { scope, releasedAgents } = halt;
  if (!names(halt, agent) || releasedAgents.includes(agent)) return false;
  return scope.kind !== "run" || scope.run === name || (!!conversationId && conversationId === halt.conversationId);
}

/** `lineage` is a run and then its ancestors, or just an agent. A halt on any of them covers the first. */
export const covers = (halt: Extent, lineage: readonly [Member, ...Member[]]): boolean =>
  !halt.releasedAgents.includes(lineage[0].agent) && lineage.some((member) => holds(halt, member));

/** Whether the halt holds the agent as one of a group, from which it can be released alone. */
export const holdsInGroup = (halt: Extent, agent: string): boolean =>
  !("agent" in halt.scope) && holds(halt, { agent });
