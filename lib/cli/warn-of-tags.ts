import { printable } from "@/lib/base/printable";
import { unusedTags } from "@/lib/features/fleet/agents/unused-tags";
import type { Store } from "@/lib/ledger/store";
import { callServer } from "./client";

async function agentsOf(store?: Store): Promise<{ tags: string[] }[]> {
  if (!store) return (await callServer("GET /v1/agents")).agents;
  const { inService, loadRoster } = await import("@/lib/features/fleet/agents/roster");
  return inService(await loadRoster(store.db));
}

/** Names the tags that no agent has, by the server unless there is a `store`. A new agent's must also be like another. */
export async function warnOfTags(
  tags: string[] = [],
  { store, areOfAgent }: { store?: Store; areOfAgent?: true } = {},
) {
  if (tags.length === 0) return;
  for (const { match, warning } of unusedTags(tags, await agentsOf(store)))
    if (!areOfAgent || match !== undefined) console.error(printable(warning));
}
