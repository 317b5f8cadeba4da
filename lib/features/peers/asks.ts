import type { Roster } from "@/lib/features/fleet/agents/roster";
import type { Keys } from "@/lib/ledger/keyring";
import type { Tx } from "@/lib/ledger/transaction";
import type { Policy } from "@/lib/rules/policy/schema";
import { anyToolHas, toolPolicy } from "@/lib/rules/policy/tools";
import type { StepHead } from "@/lib/rules/step-head";
import { outputs } from "./outputs";
import type { PeerAsks } from "./read-step";

const MAX_TOOLS_KEPT = 10_000;

/** For each roster: the policies that name a resource, and the arguments that they name for each tool so far. */
const watches = new WeakMap<Roster, { policies: Policy[]; byTool: Map<string, string[]> }>();

/** Each step would otherwise go through every agent. */
function namedResources(roster: Roster, tool: string): string[] {
  const namesResource = (policy: Policy) => anyToolHas(policy, "resource");
  const watch = watches.get(roster) ?? {
    policies: [
      ...new Map([...roster.values()].map(({ policy }) => [policy.toolLists ?? policy.tools, policy])).values(),
    ].filter(namesResource),
    byTool: new Map<string, string[]>(),
  };
  watches.set(roster, watch);
  const { policies, byTool } = watch;
  if (policies.length === 0) return [];
  if (byTool.size >= MAX_TOOLS_KEPT) byTool.clear();
  const named = byTool.get(tool) ?? [
    ...new Set(policies.flatMap((policy) => toolPolicy(policy, tool)?.resource ?? [])),
  ];
  byTool.set(tool, named);
  return named;
}

/** A step can quote only what was recorded before it arrived, so a filter that is taken then misses nothing. */
export const windowsFilter = async (tx: Tx): Promise<Int32Array> => (await outputs.read(tx)).filter;

export function peerAsksOf(keys: Keys, roster: Roster, step: StepHead, filter: PeerAsks["filter"]): PeerAsks {
  if (step.stage !== "decide" || roster.size < 2) return { filter };
  return { filter, resources: { named: namedResources(roster, step.tool), key: keys.keyFor("resource") } };
}
