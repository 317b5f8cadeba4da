import { RequestError, UnreachableError } from "./errors.js";
import type { Layer } from "./types.js";

const ATTEMPT_TIMEOUT_MS = 5000;
const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;
const RETRIED_STATUSES = [408, 429];

export interface CallOptions {
  body?: unknown;
  signal?: AbortSignal;
  /** How long the server may rightly take on top of an ordinary answer, as in a long poll. */
  waitMs?: number;
}

/** Resolves early if the signal fires. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

/** With jitter, so that a fleet does not come back all at once. */
export const retryDelayMs = (attempt: number): number =>
  Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** attempt) * (0.5 + Math.random() / 2);

export async function refusalOf(response: Response): Promise<RequestError> {
  const problem: { code?: string; detail?: string; layer?: Layer; path?: string } = await response
    .json()
    .catch(() => ({}));
  const message = problem.detail ?? `The server answered with status ${response.status}.`;
  return new RequestError(response.status, problem.code ?? "unexpected_answer", message, problem.layer, problem.path);
}

export const isFinal = (error: unknown): error is RequestError =>
  error instanceof RequestError && error.status < 500 && !RETRIED_STATUSES.includes(error.status);

/** HTTP with retries. Every request carries its own id, so sending it twice is safe. */
export class Transport {
  constructor(
    readonly url: string,
    private readonly key: string,
    /** How long to keep trying. */
    public patienceMs: number,
  ) {}

  open(method: string, path: string, signal: AbortSignal, body?: string): Promise<Response> {
    const headers = { authorization: `Bearer ${this.key}`, "content-type": "application/json" };
    return fetch(this.url + path, { method, headers, body, signal, redirect: "error" });
  }

  async call<Result>(method: string, path: string, { body, signal, waitMs = 0 }: CallOptions = {}): Promise<Result> {
    const text = body === undefined ? undefined : JSON.stringify(body);
    const deadline = performance.now() + this.patienceMs + waitMs;
    for (let attempt = 0; ; attempt++) {
      try {
        signal?.throwIfAborted();
        const timeoutMs = Math.min(ATTEMPT_TIMEOUT_MS + waitMs, Math.max(1, deadline - performance.now()));
        return await this.#attempt(method, path, text, timeoutMs, signal);
      } catch (error) {
        signal?.throwIfAborted();
        if (isFinal(error)) throw error;
        const delayMs = retryDelayMs(attempt);
        if (performance.now() + delayMs >= deadline) {
          const cause = error instanceof RequestError ? error.message : "no answer";
          throw new UnreachableError(`Checksix at ${this.url} did not confirm the request: ${cause}`, error);
        }
        await pause(delayMs, signal);
      }
    }
  }

  async #attempt<Result>(
    method: string,
    path: string,
    body: string | undefined,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Result> {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await this.open(method, path, attempt.signal, body);
      if (!response.ok) throw await refusalOf(response);
      return (await response.json()) as Result;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}
