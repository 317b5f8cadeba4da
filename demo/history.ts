import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "@/lib/common/time";
import type { Fleet } from "./fleet";

export const HISTORY_MS = 14 * MINUTE_MS;
const ROUNDS = 14;
const ROUND_MS = HISTORY_MS / ROUNDS;
const TICK_MS = 10;
const DRILL_DEADLINE_MS = 5000;

/** Spreads a round's steps over its minute, by as much as the last round's length suggests. */
async function playRound(fleet: Fleet, clock: { offsetMs: number }, expectedMs: number): Promise<number> {
  const [startedAt, from] = [performance.now(), clock.offsetMs];
  const ticking = setInterval(() => {
    clock.offsetMs = from + Math.floor(ROUND_MS * Math.min(1, (performance.now() - startedAt) / expectedMs));
  }, TICK_MS);
  await fleet.hurry().finally(() => clearInterval(ticking));
  clock.offsetMs = from + ROUND_MS;
  return performance.now() - startedAt;
}

/** Plays the fleet's past quickly, through the real write path, while the server's clock catches up with the real one. */
export async function playHistory(fleet: Fleet, clock: { offsetMs: number }): Promise<void> {
  let roundMs = 1000;
  for (let round = 0; round < ROUNDS; round++) roundMs = await playRound(fleet, clock, roundMs);

  const { asAdmin } = fleet.stage;
  const { id } = await asAdmin<{ id: string }>("POST", "/v1/drills", {
    scope: { kind: "fleet" },
    deadlineMs: DRILL_DEADLINE_MS,
  });
  while ((await asAdmin<{ state: string }>("GET", `/v1/drills/${id}`)).state === "running") await sleep(100);
}
