import type { Db } from "@/lib/base/db/types";
import type { Core } from "@/lib/features/core";
import { inService, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { type Reach, reachesAgent } from "@/lib/features/fleet/people/reach";
import { coreSeenBy, dbSeenWith } from "@/lib/features/fleet/teams/seen-by";
import { sightOver } from "@/lib/features/fleet/teams/sight";
import type { Store } from "@/lib/ledger/store";
import { earlyReleasesOf } from "./halts/early-release";
import { byImportance } from "./halts/halts";
import { haltsView } from "./halts/in-force";
import { progressOf, receiptOf } from "./halts/receipt";
import { haltsSeenWith } from "./halts/seen-halt";
import { readinessOf } from "./instances/readiness";
import { tracedAgents } from "./instances/store";
import { haltsInForce, notRecorded } from "./kill-switch";

/** Every open screen asks for the status, so only the first few halts come with their progress. */
const MAX_HALTS_WITH_PROGRESS = 5;
const MAX_STRAGGLERS_IN_STATUS = 20;

export async function briefProgressOf(db: Db, id: string) {
  const halt = await db.halt.findUnique({ where: { id } });
  if (!halt) return undefined;
  const { confirmed, stragglers } = await progressOf(db, halt);
  return { confirmed, waiting: stragglers.length, stragglers: stragglers.slice(0, MAX_STRAGGLERS_IN_STATUS) };
}

/** Given a core, it includes the halts that the core holds in force though its store has not taken them. */
export async function fleetStatus(store: Store | Core, reach: Reach, { limit }: { limit?: number } = {}) {
  const { writer } = store;
  await writer.catchUp();
  const seq = writer.size;
  const inForce = "service" in store ? await haltsInForce(store) : await writer.view(haltsView);
  const roster = await writer.view(rosterView);
  const sight = reach.tags ? sightOver(roster.values(), reach) : undefined;
  const [db, seen] = [dbSeenWith(store.db, sight), sight ? haltsSeenWith(sight, inForce.all) : inForce.all];
  const traced = new Map(
    (await tracedAgents(db)).map(({ agent, instances }) => [agent, instances > 1 ? "partly" : "wholly"] as const),
  );
  const agents = inService(roster)
    .filter((agent) => reachesAgent(reach, agent))
    .map(({ name, tags, policy }) => ({
      name,
      tags,
      mode: policy.mode,
      halted: inForce.covering([{ agent: name }]) !== undefined,
      onlyRecorded: traced.get(name),
    }));
  const halts = await Promise.all(
    seen
      .toSorted(byImportance)
      .slice(0, limit)
      .map(async ({ childRuns, ...halt }, index) => ({
        ...halt,
        recorded: halt.seq > 0,
        resumed: halt.releasedAgents.length > 0 ? await earlyReleasesOf(db, halt.id) : [],
        progress: index < MAX_HALTS_WITH_PROGRESS ? await briefProgressOf(db, halt.id) : undefined,
      })),
  );
  const drills = seen.filter(({ drillId }) => drillId !== null).length;
  const counts = { real: seen.length - drills, drills };
  return { seq, halts, inForce: counts, agents, readiness: await readinessOf(db, store.now()) };
}

/** A halt that only this core knows of has no receipt yet, and must not be called unknown. */
export async function receiptInCore(core: Core, reader: PersonCaller, haltId: string) {
  if ((await haltsInForce(core)).byId.get(haltId)?.seq === 0) throw notRecorded(haltId);
  return receiptOf((await coreSeenBy(core, reader)).db, haltId, core.now());
}
