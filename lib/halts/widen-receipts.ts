import { rosterView } from "@/lib/agents/roster";
import type { Core, Service } from "@/lib/core/core";
import { haltsView } from "./in-force";
import { openReceipt } from "./open-receipt";
import { reachOf } from "./reach";

const lastSeen: Service<{ tags?: string }> = { create: () => ({}) };

/** Tagging an agent can bring it under a halt in force, and its instances must then be accounted for too. */
export async function widenReceipts(core: Core): Promise<void> {
  const { writer } = core;
  if (!(await writer.view(haltsView)).some(({ scope }) => scope.kind === "tag")) return;
  const tags = JSON.stringify([...(await writer.view(rosterView)).values()].map(({ name, tags }) => [name, tags]));
  if (core.service(lastSeen).tags === tags) return;
  await writer.write(async (tx) => {
    for (const { id, scope, releasedAgents } of await tx.view(haltsView)) {
      if (scope.kind === "tag") await openReceipt(tx, id, await reachOf(tx.db, scope, releasedAgents));
    }
  });
  core.service(lastSeen).tags = tags;
}
