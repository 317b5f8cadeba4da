import { expect, vi } from "vitest";
import { MAX_HOLD_WAIT_MS } from "@/lib/adapters/model-proxy/exchange";
import type { Core } from "@/lib/features/core";

/** Sends a request that will be held, and lets the longest wait pass on the monotonic clock. */
export async function outlastHold<Answer>(core: Core, send: () => Promise<Answer>) {
  const hold = () => core.db.review.findFirst({ where: { kind: "hold", state: "open" } });
  const answering = send();
  await expect.poll(hold).not.toBeNull();
  const now = performance.now.bind(performance);
  let jumps = 0;
  // The wait may not have begun yet, so the clock jumps until it is over.
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + jumps * MAX_HOLD_WAIT_MS);
  const jumping = setInterval(() => jumps++, 100);
  try {
    return { answer: await answering, review: (await hold())?.id };
  } finally {
    clearInterval(jumping);
    clock.mockRestore();
  }
}
