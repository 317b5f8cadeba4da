import { LRUCache } from "lru-cache";
import { Problem } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Service } from "@/lib/features/core";

const ATTEMPT_WINDOW_MS = 5 * MINUTE_MS;
/** The first limit is the tight one, so that a stranger elsewhere cannot easily lock out the person on call. */
export const MAX_ATTEMPTS = { emailFromAddress: 5, address: 50, email: 100, code: 5 };
const MAX_TRACKED = 100_000;

type Limit = [key: string, most: number];

/** Limits guesses at passwords and codes. An attempt counts when it begins, so racing requests gain nothing. */
class SignInAttempts {
  readonly #counts = new LRUCache<string, number>({ max: MAX_TRACKED, ttl: ATTEMPT_WINDOW_MS, noUpdateTTL: true });

  /** Returns what to call if the attempt succeeds. */
  begin(email: string, address: string): () => void {
    return this.#begin([
      [`${email} ${address}`, MAX_ATTEMPTS.emailFromAddress],
      [address, MAX_ATTEMPTS.address],
      [email, MAX_ATTEMPTS.email],
    ]);
  }

  /** From all addresses together, since only someone who has the password gets this far. */
  beginCode(person: string): () => void {
    return this.#begin([[`code of ${person}`, MAX_ATTEMPTS.code]]);
  }

  /** A success clears the first limit's count. */
  #begin(limits: [Limit, ...Limit[]]): () => void {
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
      this.#counts.delete(limits[0][0]);
    };
  }
}

export const signInAttempts: Service<SignInAttempts> = { create: () => new SignInAttempts() };
