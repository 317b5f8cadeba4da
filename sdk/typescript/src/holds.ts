import { DeniedError } from "./errors.js";
import { pause, type Transport } from "./transport.js";
import type { Answer } from "./types.js";

const POLL_MS = 200;

/** Sends a step, and if it is held, waits for its review and sends the identical step again. */
export async function sendThroughHolds(
  transport: Transport,
  send: () => Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer> {
  let answer = await send();
  while (answer.outcome === "hold") {
    const { state } = await transport.call<{ state: string }>("GET", `/v1/reviews/${answer.review}`, { signal });
    if (state === "open") await pause(POLL_MS, signal);
    else answer = await send();
    if (answer.outcome === "deny" && (state === "rejected" || state === "expired"))
      throw new DeniedError(answer, state);
  }
  return answer;
}
