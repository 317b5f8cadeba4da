import { fromStored } from "@/lib/base/parse";
import { type Extent, isOfAnotherTeam, type Scope } from "@/lib/rules/scope";

export function describeScope(scope: Scope): string {
  switch (scope.kind) {
    case "fleet":
      return "the fleet";
    case "tag":
      return `agents tagged ${scope.tag}`;
    case "agent":
      return isOfAnotherTeam(scope) ? "a task that your agents work on" : `the agent ${scope.agent}`;
    case "run":
      return `the run ${scope.run} of ${scope.agent}`;
  }
}

export const tagOf = (scope: Scope): string | undefined => (scope.kind === "tag" ? scope.tag : undefined);

export const extentOf = (row: Record<"scope" | "taggedAgents" | "releasedAgents", string>): Extent => ({
  scope: fromStored(row.scope),
  taggedAgents: fromStored(row.taggedAgents),
  releasedAgents: fromStored(row.releasedAgents),
});
