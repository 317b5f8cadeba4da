import { didYouMean, nearMatch } from "@/lib/base/near-match";
import { isProblem, Problem } from "@/lib/base/problem";
import { type Reach, reachesAgent } from "@/lib/features/fleet/people/reach";
import type { Store } from "@/lib/ledger/store";
import { inService, rosterView } from "./roster";

async function namesWithin({ writer }: Store, reach: Reach, areTags: boolean): Promise<string[]> {
  if (areTags && reach.tags) return reach.tags;
  const agents = inService(await writer.view(rosterView)).filter((agent) => reachesAgent(reach, agent));
  return agents.flatMap(({ name, tags }) => (areTags ? tags : name));
}

/**
 * Adds to "There is no agent" or "There is no tag" the one that was probably meant, among the person's own. Any other
 * error comes back as it is. This follows the refusal, so no halt waits for it.
 */
export async function withNearMatch(store: Store, reach: Reach, error: unknown): Promise<unknown> {
  if (!isProblem(error) || !error.missing || !["unknown_agent", "unknown_tag"].includes(error.code)) return error;
  const known = await namesWithin(store, reach, error.code === "unknown_tag").catch(() => []);
  return new Problem(error.status, error.code, error.message + didYouMean(nearMatch(error.missing, known)), error);
}
