import { fromStored } from "@/lib/base/parse";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { runById } from "@/lib/features/runs/live-runs";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { type ArmedTripwire, countHit, type Hit, type Signs, tripwiresTouched } from "@/lib/rules/judging/tripwires";
import { describeCondition } from "@/lib/rules/policy/tripwire-settings";
import { countOf } from "./counts";

const TRIPWIRE = "system:tripwire";

/** With names of 200 characters, a reason is still no longer than a person's may be. */
const MAX_NAMED_RUNS = 5;

/** For each agent that a tripwire has ever halted: whether it still is, and where it was last released. */
const trippedAgentsView: View<Map<string, { isHalted: boolean; releasedSeq: number }>> = {
  changedBy: anyOf("tripwire.tripped", "halt.released"),
  async load(db) {
    const groups = await db.halt.groupBy({
      by: ["scope"],
      where: { actor: TRIPWIRE },
      _count: { id: true, releasedSeq: true },
      _max: { releasedSeq: true },
    });
    return new Map(
      groups.map(({ scope, _count, _max }) => [
        fromStored<{ agent: string }>(scope).agent,
        { isHalted: _count.releasedSeq < _count.id, releasedSeq: _max.releasedSeq ?? 0 },
      ]),
    );
  },
};

interface Tripped {
  tripwire: ArmedTripwire;
  hits: Hit[];
}

async function haltAgent(tx: Tx, agent: string, { tripwire, hits }: Tripped): Promise<string> {
  const names: string[] = [];
  for (const { runId } of hits.slice(-MAX_NAMED_RUNS)) names.push((await runById(tx, runId)).row.name);
  const more = hits.length > names.length ? ` and ${hits.length - names.length} more` : "";
  const condition = describeCondition({ ...tripwire, runs: hits.length });
  const reason = `The tripwire "${tripwire.name}" tripped on ${condition}: ${names.join(", ")}${more}.`;
  // The receipt is made by queries, which must find the permits, runs and instances of this very commit.
  await tx.writeGathered();
  return (await appendHalt(tx, TRIPWIRE, { scope: { kind: "agent", agent }, reason, teamMayRelease: true })).id;
}

async function recordTrip(tx: Tx, agent: RegisteredAgent, { tripwire, hits }: Tripped, halt: string | undefined) {
  const { name, check, code, outcome, runs, withinMs } = tripwire;
  const { seq } = tx.append({
    kind: "tripwire.tripped",
    actor: TRIPWIRE,
    agent: agent.name,
    policy: agent.policyVersions,
    facts: { name, check, code, outcome, runs, withinMs, halt, hits, tagPolicies: agent.tagPolicies },
  });
  await tx.db.trip.create({ data: { seq, agent: agent.name, haltId: halt } });
}

/** Counts an entry towards its agent's tripwires. However many trip on it, they make one halt. */
export async function touchTripwires(tx: Tx, agent: RegisteredAgent, hit: Hit, signs: Signs): Promise<void> {
  const tripwires = tripwiresTouched(agent.policy, signs);
  if (tripwires.length === 0) return;
  const { isHalted, releasedSeq = 0 } = (await tx.view(trippedAgentsView)).get(agent.name) ?? {};
  if (isHalted) return;
  const trips: Tripped[] = [];
  for (const tripwire of tripwires) {
    const hits = countHit(tripwire, await countOf(tx, agent, tripwire), hit, releasedSeq);
    if (hits) trips.push({ tripwire, hits });
  }
  const halting = trips.find(({ tripwire }) => !tripwire.rehearses);
  const halt = halting && (await haltAgent(tx, agent.name, halting));
  for (const trip of trips) await recordTrip(tx, agent, trip, trip.tripwire.rehearses ? undefined : halt);
}
