// A halted agent may go on sending for days. Every step of it is recorded, but only the first keep their content.

import { LRUCache } from "lru-cache";
import type { JsonObject } from "@/lib/base/json";
import type { Cache } from "@/lib/ledger/memory";
import type { PendingStep } from "./participant";

const KIB = 1024;

/** For each agent and halt, on each core. An act with no permit is evidence of what was done, so it has more. */
export const ALLOWANCES = {
  refused: { steps: 20, bytes: 256 * KIB },
  acts: { steps: 1000, bytes: 16 * KIB * KIB },
};
/** An act this small costs little more than its leaf. */
const ALWAYS_KEPT_ACT_BYTES = 2 * KIB;
const MAX_TALLIES = 20_000;

const tallies: Cache<LRUCache<string, { steps: number; bytes: number }>> = {
  create: () => new LRUCache({ maxSize: MAX_TALLIES, sizeCalculation: () => 1 }),
  survives: () => true,
};

/** What is stored in place of a step of this size, if a halt answers it and its allowance is used up. */
export function stubOf({ tx, step, agent, history, stoppage }: PendingStep, bytes: number): JsonObject | undefined {
  if (!stoppage) return undefined;
  const isAct = step.stage === "act";
  // No permit is given under a halt, so those that are open bound these.
  if (isAct && (bytes <= ALWAYS_KEPT_ACT_BYTES || history.openPermit(step.decision))) return undefined;
  const allowance = isAct ? ALLOWANCES.acts : ALLOWANCES.refused;
  // The message of a check's halt names its entry.
  const key = `${isAct} ${agent.name}\n${stoppage.halt?.id ?? stoppage.message}`;
  const { steps = 0, bytes: used = 0 } = tx.cache(tallies).get(key) ?? {};
  if (steps >= allowance.steps || used + bytes > allowance.bytes) return { storedAs: "none", sentUnderHalt: true };
  tx.cache(tallies).set(key, { steps: steps + 1, bytes: used + bytes });
  return undefined;
}
