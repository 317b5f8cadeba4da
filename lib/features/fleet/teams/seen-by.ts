// The store as a limited person sees it. Every screen, list, count and export that they get is read through here.
import type { Alert, Client, Db, Sight } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Core, Service } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { beyondReach } from "@/lib/features/fleet/people/guards";
import { isLimited, type Reach, reachesAgent } from "@/lib/features/fleet/people/reach";
import type { View } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import type { Writer } from "@/lib/ledger/writer";
import { masksFor } from "./masks";
import { SHARED_ALERT, sightOver } from "./sight";
import { summariesSeenWith, tablesSeenWith } from "./store";

export const dbSeenWith = (db: Client, sight: Sight | undefined): Client =>
  sight ? db.$filtered(sight, { tables: tablesSeenWith(sight), masks: sight.tags ? masksFor(sight) : {} }) : db;

/** For the dashboard, which has no roster in memory. */
export async function dbSeenBy(db: Client, reach: Reach): Promise<Db> {
  if (!isLimited(reach)) return db;
  const rows = reach.tags ? await db.agent.findMany({ select: { name: true, tags: true } }) : [];
  const agents = rows.map(({ name, tags }) => ({ name, tags: fromStored<string[]>(tags) }));
  return dbSeenWith(db, sightOver(agents, reach));
}

/** A destination with tags is a team's, and is told no more than that team's screen shows. */
export async function asToldToTeam(tx: Tx, tags: string[], alerts: Alert[]): Promise<Alert[]> {
  const sight = sightOver((await tx.view(rosterView)).values(), { tags, readsContent: true });
  const ids = alerts.map(({ id }) => id);
  const summaries = await summariesSeenWith(tx.db, sight, ids);
  return alerts.map((alert) => ({ ...alert, summary: summaries.get(alert.id) ?? SHARED_ALERT }));
}

/** A core that only reads, and keeps none of the fleet's state in memory: a view is loaded from the filtered store. */
export async function coreSeenBy(core: Core, person: Reach & { name: string }): Promise<Core> {
  if (!isLimited(person)) return core;
  const roster = await core.writer.view(rosterView);
  const db = dbSeenWith(core.db, sightOver(roster.values(), person));
  const refusal = () => beyondReach(person, "This needs a role with no limits");
  const ownRoster = async () => new Map([...roster].filter(([, agent]) => reachesAgent(person, agent)));
  const reads = {
    catchUp: () => core.writer.catchUp(),
    view: (view: View<unknown>) => (view === rosterView ? ownRoster() : view.load(db)),
  };
  const writer = new Proxy({} as Writer, {
    get(_, member) {
      if (member === "catchUp" || member === "view") return reads[member];
      throw refusal();
    },
  });
  function service<Value>(wanted: Service<Value>): Value {
    if (!wanted.isOfNoTeam) throw refusal();
    return core.service(wanted);
  }
  return { ...core, db, writer, service };
}
