import { z } from "zod";
import { fromStored } from "@/lib/base/parse";
import type { Roster } from "@/lib/features/fleet/agents/roster";
import { nameField } from "@/lib/rules/fields";

// Strict, because a misspelt field must not quietly widen or narrow a halt.
export const scopeSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("fleet") }),
  z.strictObject({ kind: z.literal("tag"), tag: nameField }),
  z.strictObject({ kind: z.literal("agent"), agent: nameField }),
  z.strictObject({ kind: z.literal("run"), agent: nameField, run: nameField }),
]);
export type Scope = z.infer<typeof scopeSchema>;

export function describeScope(scope: Scope): string {
  switch (scope.kind) {
    case "fleet":
      return "the fleet";
    case "tag":
      return `agents tagged ${scope.tag}`;
    case "agent":
      return `the agent ${scope.agent}`;
    case "run":
      return `the run ${scope.run} of ${scope.agent}`;
  }
}

/** The agents that a scope names now. A halt in force may hold more: see `agentsUnder`. */
export function agentsIn(scope: Scope, roster: Roster): string[] {
  if ("agent" in scope) return [scope.agent];
  return [...roster.values()]
    .filter(({ tags }) => scope.kind === "fleet" || tags.includes(scope.tag))
    .map(({ name }) => name);
}

/** A halt's scope, with whom it has come to hold. */
export interface Extent {
  scope: Scope;
  /** Every agent that has had a tag scope's tag during the halt. Only a release lets one go. */
  taggedAgents: string[];
  releasedAgents: string[];
}

/** Whether the halt holds the agent as one of a group, from which it can be released alone. */
export const holdsInGroup = ({ scope, taggedAgents, releasedAgents }: Extent, agent: string): boolean =>
  (scope.kind === "fleet" || taggedAgents.includes(agent)) && !releasedAgents.includes(agent);

/** The agents that a halt's scope has named at any time. */
export const agentsUnder = ({ scope, taggedAgents }: Extent, roster: Roster): string[] =>
  scope.kind === "tag" ? taggedAgents : agentsIn(scope, roster);

/** Adds the agents that have a tag halt's tag now. */
export function withTagged<Halt extends Omit<Extent, "releasedAgents">>(halt: Halt, roster: Roster): Halt {
  if (halt.scope.kind !== "tag") return halt;
  return { ...halt, taggedAgents: [...new Set([...halt.taggedAgents, ...agentsIn(halt.scope, roster)])] };
}

export const tagOf = (scope: Scope): string | undefined => (scope.kind === "tag" ? scope.tag : undefined);

export const extentOf = (row: Record<keyof Extent, string>): Extent => ({
  scope: fromStored(row.scope),
  taggedAgents: fromStored(row.taggedAgents),
  releasedAgents: fromStored(row.releasedAgents),
});
