import { type Roster, rosterView } from "@/lib/agents/roster";
import type { Core } from "@/lib/core/core";
import { readinessOf } from "@/lib/instances/readiness";
import type { Store } from "@/lib/ledger/store";
import { coveringHalt, type HaltInForce, haltsView } from "./in-force";
import { haltsInForce } from "./kill-switch";

export type FleetStatus = Awaited<ReturnType<typeof liveStatus>>;

function describeFleet(seq: number, halts: HaltInForce[], roster: Roster) {
  const agents = [...roster.values()].map(({ name, tags, policy }) => ({
    name,
    tags,
    mode: policy.mode,
    halted: coveringHalt(halts, [{ agent: name }], roster) !== undefined,
  }));
  return { seq, halts: halts.map(({ childRuns, ...halt }) => ({ ...halt, recorded: halt.seq > 0 })), agents };
}

/** What the store says. */
export async function fleetStatus({ writer }: Store) {
  await writer.catchUp();
  return describeFleet(writer.size, await writer.view(haltsView), await writer.view(rosterView));
}

/** Adds readiness, and the halts that this core holds in force though its store has not taken them. */
export async function liveStatus(core: Core) {
  const { writer } = core;
  await writer.catchUp();
  const fleet = describeFleet(writer.size, await haltsInForce(core), await writer.view(rosterView));
  return { ...fleet, readiness: await readinessOf(core.db, core.now()) };
}
