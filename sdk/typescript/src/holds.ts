import { DeniedError } from "./errors.js";
import { pause, type Transport } from "./transport.js";
import type { Answer } from "./types.js";

/** Below the idle time of common proxies. */
const LONG_POLL_MS = 20_000;
/** A server that is shutting down answers at once, and must not be asked in a tight loop. */
const BETWEEN_POLLS_MS = 100;

export type ReviewState = "open" | "approved" | "rejected" | "expired";

/**
 * Sends a step, and if it is held, waits for its review and sends the identical step again. The server keeps
 * all the state of a hold, so a program that restarts picks it up by sending the step with the same ids.
 */
export async function sendThroughHolds(
  transport: Transport,
  send: () => Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer> {
  const stateOf = async (review: string, waitMs: number) => {
    const path = `/v1/reviews/${encodeURIComponent(review)}?waitMs=${waitMs}`;
    return (await transport.call<{ state: ReviewState }>("GET", path, { signal, waitMs })).state;
  };
  let answer = await send();
  while (answer.outcome === "hold" && answer.review !== undefined) {
    if ((await stateOf(answer.review, LONG_POLL_MS)) === "open") await pause(BETWEEN_POLLS_MS, signal);
    // Sent again even if the review is still open, since a switch to `watch` mode also ends the hold.
    answer = await send();
  }
  if (answer.outcome === "deny" && answer.review !== undefined) {
    const state = await stateOf(answer.review, 0);
    if (state === "rejected" || state === "expired") throw new DeniedError(answer, state);
  }
  return answer;
}
