import { LRUCache } from "lru-cache";
import { Problem } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";

const ATTEMPT_WINDOW_MS = 5 * MINUTE_MS;
/** The first limit is the tight one, so that a stranger elsewhere cannot easily lock out the person on call. */
export const MAX_ATTEMPTS = { emailFromAddress: 5, address: 50, email: 100 };
const MAX_TRACKED = 100_000;

/** Limits guesses at passwords. An attempt counts when it begins, so racing requests gain nothing. */
export class SignInAttempts {
  readonly #counts = new LRUCache<string, number>({ max: MAX_TRACKED, ttl: ATTEMPT_WINDOW_MS, noUpdateTTL: true });

  /** Returns what to call if the attempt succeeds. */
  begin(email: string, address: string): () => void {
    const pair = `${email} ${address}`;
    const limits: [string, number][] = [
      [pair, MAX_ATTEMPTS.emailFromAddress],
      [address, MAX_ATTEMPTS.address],
      [email, MAX_ATTEMPTS.email],
    ];
    for (const [key, limit] of limits) {
      if ((this.#counts.get(key) ?? 0) < limit) continue;
      const retryAfterSeconds = Math.ceil(this.#counts.getRemainingTTL(key) / SECOND_MS);
      const message = `Too many failed attempts. Try again in ${retryAfterSeconds} seconds. A token still works at /emergency.`;
      throw new Problem(429, "too_many_attempts", message, { retryAfterSeconds });
    }
    const count = (by: number) => {
      for (const [key] of limits) this.#counts.set(key, Math.max(0, (this.#counts.get(key) ?? 0) + by));
    };
    count(1);
    return () => {
      count(-1);
      this.#counts.delete(pair);
    };
  }
}
