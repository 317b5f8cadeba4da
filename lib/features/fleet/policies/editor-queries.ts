import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { positionField } from "@/lib/base/paging";
import { currentPolicies, FLEET } from "@/lib/features/fleet/agents/current-policies";
import { nameField } from "@/lib/rules/fields";
import { CHECKS } from "@/lib/rules/judging/registry";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { DEFAULT_LEASE_MS } from "@/lib/rules/policy/halt-settings";
import { DEFAULT_MAX_PEER_INFLUENCE } from "@/lib/rules/policy/inversion-settings";
import { listVersions } from "./queries";

export const editorFilterSchema = z.object({ agent: nameField.optional(), before: positionField.optional() });

export type EditorData = NonNullable<Awaited<ReturnType<typeof readEditor>>>;

const DEFAULTS = {
  ...effectivePolicy(),
  leaseMs: DEFAULT_LEASE_MS,
  maxPeerInfluence: DEFAULT_MAX_PEER_INFLUENCE,
  storedContent: "full",
};

/** All that the policy screen shows, or null if there is no such agent. */
export async function readEditor(db: Db, { agent = FLEET, before }: z.infer<typeof editorFilterSchema>) {
  if (agent !== FLEET && !(await db.agent.findUnique({ where: { name: agent } }))) return null;
  const policies = await currentPolicies(db);
  const versions = await listVersions(db, agent, before);
  const oldest = versions.at(-1)?.version ?? 1;
  return {
    agent,
    version: policies.get(agent)?.version ?? 0,
    policy: policies.get(agent)?.document ?? {},
    inherited: (agent !== FLEET && policies.get(FLEET)?.document) || {},
    defaults: DEFAULTS,
    /** Agents whose own policy overrides some of the fleet's. */
    overriding: [...policies]
      .filter(([name, { document }]) => name !== FLEET && Object.keys(document).length > 0)
      .map(([name]) => name)
      .sort(),
    checks: CHECKS.map(({ name, summary, action, weakest }) => ({ name, summary, action, weakest })),
    versions,
    next: oldest > 1 ? oldest : null,
  };
}
