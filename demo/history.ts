import { MINUTE_MS } from "@/lib/common/time";
import type { Fleet } from "./fleet";

export const HISTORY_MS = 14 * MINUTE_MS;
const ROUNDS = 14;

/** Plays the fleet's past quickly, through the real write path, while the server's clock catches up with the real one. */
export async function playHistory(fleet: Fleet, clock: { offsetMs: number }): Promise<void> {
  for (let left = ROUNDS; left > 0; left--) {
    await fleet.hurry();
    clock.offsetMs = -Math.round(((left - 1) / ROUNDS) * HISTORY_MS);
  }
}
