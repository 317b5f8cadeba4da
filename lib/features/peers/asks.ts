import type { RegisteredAgent, Roster } from "@/lib/features/fleet/agents/roster";
import type { Keys } from "@/lib/ledger/keyring";
import type { Tx } from "@/lib/ledger/transaction";
import { namedTool } from "@/lib/rules/judging/usage";
import { toolPolicy } from "@/lib/rules/policy/tools";
import type { StepHead } from "@/lib/rules/step-head";
import { outputIndex } from "./outputs";
import type { PeerAsks } from "./read-step";

const watchersByRoster = new WeakMap<Roster, RegisteredAgent[]>();

function watchersIn(roster: Roster): RegisteredAgent[] {
  const namesResource = ({ policy }: RegisteredAgent) =>
    Object.values(policy.tools ?? {}).some((tool) => tool.resource);
  const watchers = watchersByRoster.get(roster) ?? [...roster.values()].filter(namesResource);
  watchersByRoster.set(roster, watchers);
  return watchers;
}

/** A step can quote only what was recorded before it arrived, so a filter that is taken then misses nothing. */
export const windowsFilter = async (tx: Tx): Promise<Int32Array> => (await outputIndex(tx)).filter;

export function peerAsksOf(keys: Keys, roster: Roster, step: StepHead, filter: PeerAsks["filter"]): PeerAsks {
  const [tool, watchers] = [namedTool(step), watchersIn(roster)];
  if (tool === undefined || watchers.length === 0) return { filter };
  const named = new Set(watchers.flatMap(({ policy }) => toolPolicy(policy, tool)?.resource ?? []));
  return { filter, resources: { arguments: [...named], key: keys.keyFor("resource") } };
}
