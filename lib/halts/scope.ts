import { z } from "zod";
import type { Roster } from "@/lib/agents/roster";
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

/** Whether the scope takes in an agent with these tags as one of a group, from which it can be released alone. */
export const takesIn = (scope: Scope, tags: readonly string[]): boolean =>
  scope.kind === "fleet" || (scope.kind === "tag" && tags.includes(scope.tag));

export function agentsIn(scope: Scope, roster: Roster): string[] {
  if ("agent" in scope) return [scope.agent];
  return [...roster.values()].filter(({ tags }) => takesIn(scope, tags)).map(({ name }) => name);
}
