import { setImmediate as nextTurn } from "node:timers/promises";

const MAX_TURN_MS = 8;

/** For a loop that may be long: await the result between its rounds, and other work gets a turn every few milliseconds. */
export function takingTurns(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < MAX_TURN_MS) return;
    await nextTurn();
    since = performance.now();
  };
}
