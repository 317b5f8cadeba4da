import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { agentsWithVersions, latestPoliciesOf } from "@/lib/features/fleet/store";
import { anyOf } from "@/lib/ledger/kinds";
import type { Earlier, View } from "@/lib/ledger/memory";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Policy, PolicyDocument } from "@/lib/rules/policy/schema";
import { FLEET, storedPolicy } from "./current-policies";

export interface RegisteredAgent {
  name: string;
  tags: string[];
  policy: Policy;
  policyVersions: { fleet: number; agent: number };
}

/** Every agent, by name, with the policy that applies to it. */
export type Roster = ReadonlyMap<string, RegisteredAgent>;

interface FleetLayer {
  version: number;
  document?: PolicyDocument;
  /** Shared by all agents that have no policy of their own. */
  policy: Policy;
}

const fleetLayers = new WeakMap<Roster, FleetLayer>();

async function loadFleetLayer(db: Db, known: FleetLayer | undefined): Promise<FleetLayer> {
  const [row] = await latestPoliciesOf(db, [FLEET], known?.version);
  if (!row) return known ?? { version: 0, policy: effectivePolicy() };
  const document = storedPolicy(row.document);
  return { version: row.version, document, policy: effectivePolicy(document) };
}

/** A policy that is unchanged since `earlier` is not read again, and stays the same object, with all that is cached by it. */
export async function loadRoster(db: Db, earlier?: Earlier<Roster>): Promise<Roster> {
  const fleet = await loadFleetLayer(db, earlier && fleetLayers.get(earlier.value));
  const rows = await agentsWithVersions(db);
  function unchanged({ name, version }: { name: string; version: number }) {
    const known = earlier?.value.get(name);
    return known?.policyVersions.fleet === fleet.version && known.policyVersions.agent === version ? known : undefined;
  }
  const toRead = rows.filter((row) => row.version > 0 && !unchanged(row)).map(({ name }) => name);
  const read = new Map((await latestPoliciesOf(db, toRead)).map((row) => [row.agent, row]));
  const roster = new Map<string, RegisteredAgent>();
  for (const row of rows) {
    const own = read.get(row.name);
    const { policy, policyVersions } = unchanged(row) ?? {
      policy: own ? effectivePolicy(fleet.document, storedPolicy(own.document)) : fleet.policy,
      policyVersions: { fleet: fleet.version, agent: own?.version ?? 0 },
    };
    roster.set(row.name, { name: row.name, tags: fromStored(row.tags), policy, policyVersions });
  }
  fleetLayers.set(roster, fleet);
  return roster;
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
