// What an instance is told. However many halts are in force, a state is small, and those of the whole agent lead it.

import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import {
  byImportance,
  type HaltInForce,
  type Halts,
  oldestFirst,
  partCovered,
} from "@/lib/features/kill-switch/halts/halts";
import { longestAskMs } from "@/lib/rules/checks/asked-rules";
import { DEFAULT_LEASE_MS } from "@/lib/rules/policy/halt-settings";

/** Of the halts of a whole agent, and again of those of its runs. An instance answers each that it is told of. */
export const MAX_TOLD_TO_ALL = 16;
/** For halts beyond the first of those of the whole agent. One that is larger by itself is still told. */
export const MAX_STATE_BYTES = 256 * 1024;

export type SignalState = ReturnType<typeof signalStateOf>;

/** A halt with `runs` covers only those runs. */
export function entryOf(halt: HaltInForce, agent: string) {
  const { id, seq, scope, reason, drillId } = halt;
  const part = partCovered(halt, agent);
  return { id, seq: seq || undefined, scope, reason, drill: drillId !== null, runs: part === "all" ? undefined : part };
}

/** An agent's halts, by who is told of them. */
export interface Listing {
  /** Told to all its instances. */
  whole: HaltInForce[];
  newest: HaltInForce[];
  /** Halts of the whole agent past the limit, which each instance answers in turn. */
  stacked: HaltInForce[];
  total: number;
}

export function listingOf(halts: Halts, agent: string): Listing {
  const [whole, ofRuns] = [halts.over([{ agent }]).sort(byImportance), halts.ofSomeRuns(agent)];
  return {
    whole: whole.slice(0, MAX_TOLD_TO_ALL),
    stacked: whole.slice(MAX_TOLD_TO_ALL),
    newest: ofRuns.slice(-MAX_TOLD_TO_ALL).reverse(),
    total: whole.length + ofRuns.length,
  };
}

/** `others` are told in their order, for as long as there is room. */
export function signalStateOf({ name, policy }: RegisteredAgent, whole: HaltInForce[], others: HaltInForce[]) {
  const told = new Map(whole.map((halt) => [halt, entryOf(halt, name)]));
  let bytes = 0;
  for (const halt of others) {
    if (bytes >= MAX_STATE_BYTES) break;
    if (told.has(halt)) continue;
    const entry = entryOf(halt, name);
    told.set(halt, entry);
    bytes += Buffer.byteLength(JSON.stringify(entry));
  }
  const halts = [...told]
    .sort(([a, first], [b, second]) => Number(!!first.runs) - Number(!!second.runs) || oldestFirst(a, b))
    .map(([, entry]) => entry);
  const askMs = longestAskMs(policy) || undefined;
  return { halts, mode: policy.mode, leaseMs: policy.leaseMs ?? DEFAULT_LEASE_MS, askMs };
}
