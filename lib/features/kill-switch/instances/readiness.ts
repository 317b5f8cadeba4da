import type { Db } from "@/lib/base/db/types";
import { countReady, listInstances } from "./store";

const MAX_NAMED_UNREADY = 100;

/** How many instances could be stopped now, and which could not. */
export async function readinessOf(db: Db, now: number) {
  const counts = await countReady(db, now);
  const total = counts.reduce((sum, agent) => sum + agent.instances, 0);
  const ready = counts.reduce((sum, agent) => sum + agent.ready, 0);
  const unnamed = await db.instance.findMany({
    where: { name: "" },
    orderBy: { agent: "asc" },
    take: MAX_NAMED_UNREADY,
  });
  return {
    total,
    ready,
    unready: ready === total ? [] : await listInstances(db, now, { onlyUnready: true, limit: MAX_NAMED_UNREADY }),
    /** Their steps name no instance, so they stop only when they next ask. */
    unnamedAgents: unnamed.map(({ agent }) => agent),
  };
}
