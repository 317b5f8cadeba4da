import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Policy } from "@/lib/rules/policy/schema";
import { currentPolicies, FLEET } from "./current-policies";

export interface RegisteredAgent {
  name: string;
  tags: string[];
  policy: Policy;
  policyVersions: { fleet: number; agent: number };
}

/** Every agent, by name, with the policy that applies to it. */
export type Roster = ReadonlyMap<string, RegisteredAgent>;

export async function loadRoster(db: Db): Promise<Roster> {
  const agents = await db.agent.findMany({ orderBy: { name: "asc" } });
  const policies = await currentPolicies(db);
  const fleet = policies.get(FLEET);
  return new Map(
    agents.map(({ name, tags }) => {
      const own = policies.get(name);
      const policyVersions = { fleet: fleet?.version ?? 0, agent: own?.version ?? 0 };
      const policy = effectivePolicy(fleet?.document, own?.document);
      return [name, { name, tags: fromStored(tags), policy, policyVersions }];
    }),
  );
}

export const rosterView: View<Roster> = {
  changedBy: anyOf("agent.*", "policy.*"),
  load: loadRoster,
};

/** A team is a tag, and the agents that have none are one team too. */
export const areOneTeam = ({ tags }: RegisteredAgent, other: RegisteredAgent): boolean =>
  tags.length === 0 ? other.tags.length === 0 : tags.some((tag) => other.tags.includes(tag));

export function agentNamed(roster: Roster, name: string): RegisteredAgent {
  const agent = roster.get(name);
  if (!agent) throw notFound("agent", name);
  return agent;
}
