import { historyKeysOf } from "./shared-history";
import type { PlacedRun } from "./store";

/**
 * Names the conversations in a lineage, with keys from `historyKeysOf`. Runs that get the same ones have the same
 * `calls`. A child that is no turn of anything adds none.
 */
export function conversationKeysOf(lineage: PlacedRun[]): string[] {
  const keys = lineage.flatMap((run) => {
    if (run.conversationId !== null) return historyKeysOf(run);
    if (run.conversation !== null) return historyKeysOf(run).slice(1);
    return run.parentId === null ? historyKeysOf(run) : [];
  });
  return [...new Set(keys)].sort();
}
