import type { Review } from "@/lib/base/db/types";
import { Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { anyOf } from "@/lib/ledger/kinds";
import { reviewNamed } from "./review";

export const MAX_WAIT_MS = MINUTE_MS;
const MAX_WAITERS = 10_000;

/** How long to wait at most, and what ends the wait early. */
export type Wait = { waitMs: number; signal?: AbortSignal };

interface Waiter {
  id: string;
  wake(): void;
}

/** However many wait, a change costs one query. */
class Waiters {
  readonly all = new Set<Waiter>();
  /** Reviews that closed after this position have not been announced. */
  #seenSeq: number;

  constructor(private readonly core: Core) {
    this.#seenSeq = core.writer.size;
    core.writer.on("change", ({ size, kinds }) => {
      const after = this.#seenSeq;
      this.#seenSeq = size;
      if (this.all.size > 0 && kinds.some(anyOf("review.*"))) void this.#wakeClosed(after);
    });
  }

  async #wakeClosed(after: number): Promise<void> {
    const closed = await this.core.db.review
      .findMany({ where: { closedSeq: { gt: after } }, select: { id: true } })
      // Everyone then reads for themselves, and is told if the store is down.
      .catch(() => [...this.all]);
    const ids = new Set(closed.map(({ id }) => id));
    for (const { id, wake } of this.all) if (ids.has(id)) wake();
  }
}

const waiters: Service<Waiters> = { create: (core) => new Waiters(core), isOfNoTeam: true };

/** The review, as soon as it is closed; or still open, once the time is up, the signal fires or the core stops. */
export async function waitForReview(core: Core, id: string, { waitMs, signal }: Wait): Promise<Review> {
  const { all } = core.service(waiters);
  if (all.size >= MAX_WAITERS)
    throw new Problem(503, "overloaded", "Too many requests are waiting on reviews.", { retryAfterSeconds: 1 });
  let wake = () => {};
  const woken = new Promise<void>((resolve) => {
    wake = resolve;
  });
  const waiter = { id, wake };
  const signals = signal ? [core.stopping, signal] : [core.stopping];
  const timer = setTimeout(wake, waitMs);
  // Listening begins before the first read, so that no decision can fall between the two.
  all.add(waiter);
  for (const each of signals) each.addEventListener("abort", wake);
  try {
    const review = await reviewNamed(core.db, id);
    if (review.state !== "open" || signals.some(({ aborted }) => aborted)) return review;
    await woken;
    return core.stopping.aborted ? review : await reviewNamed(core.db, id);
  } finally {
    clearTimeout(timer);
    all.delete(waiter);
    for (const each of signals) each.removeEventListener("abort", wake);
  }
}
