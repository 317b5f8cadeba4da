import { createHmac } from "node:crypto";
import { Batches } from "./batches.js";
import { awakeMs } from "./clock.js";
import { isFinal, RequestError, UnreachableError } from "./errors.js";
import { readJson, writeJson } from "./json.js";
import type { Layer } from "./types.js";

const ATTEMPT_TIMEOUT_MS = 5000;
const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;
export const STEPS_PATH = "/v1/steps";

export interface CallOptions {
  body?: unknown;
  signal?: AbortSignal;
  /** How long the server may rightly take on top of an ordinary answer, as in a long poll. */
  waitMs?: number;
  /** In place of the transport's own. */
  patienceMs?: number;
  /** The signal then ends only the retries, so that the answer to an attempt under way is not lost. */
  finishAttempt?: boolean;
}

/** Resolves early if the signal fires. */
export function pause(ms: number, signal?: AbortSignal, { keepAlive = true } = {}): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    if (!keepAlive) timer.unref();
    signal?.addEventListener("abort", end);
  });
}

/** With jitter, so that a fleet does not come back all at once. */
export const retryDelayMs = (attempt: number): number =>
  Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** attempt) * (0.5 + Math.random() / 2);

/** Settles as the promise does, or with the signal's reason if that fires first. */
export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function refusalFrom(status: number, body: string): RequestError {
  let problem: { code?: string; detail?: string; layer?: Layer; path?: string } = {};
  try {
    problem = JSON.parse(body) ?? {};
  } catch {
    // A proxy in between answers in its own way.
  }
  const message = problem.detail ?? `The server answered with status ${status}.`;
  return new RequestError(status, problem.code ?? "unexpected_answer", message, problem.layer, problem.path);
}

/** HTTP with retries. Every request carries its own id, so sending it twice is safe. */
export class Transport {
  readonly #batches = new Batches((json, signal) => this.#fetch("POST", STEPS_PATH, json, signal));

  constructor(
    readonly url: string,
    private readonly key: string,
    /** How long to keep trying. */
    readonly patienceMs: number,
  ) {}

  get headers(): Record<string, string> {
    return { authorization: `Bearer ${this.key}`, "content-type": "application/json" };
  }

  sign(text: string): string {
    return createHmac("sha256", this.key).update(`checksix-sdk ${text}`).digest("base64url");
  }

  async call<Result>(method: string, path: string, options: CallOptions = {}): Promise<Result> {
    const { body, signal, waitMs = 0, patienceMs = this.patienceMs, finishAttempt } = options;
    const text = body === undefined ? undefined : writeJson(body);
    const deadline = awakeMs() + patienceMs + waitMs;
    for (let attempt = 0; ; attempt++) {
      try {
        signal?.throwIfAborted();
        const timeoutMs = Math.min(ATTEMPT_TIMEOUT_MS + waitMs, Math.max(1, deadline - awakeMs()));
        return await this.#attempt(method, path, text, timeoutMs, finishAttempt ? undefined : signal);
      } catch (error) {
        signal?.throwIfAborted();
        if (isFinal(error)) throw error;
        const delayMs = retryDelayMs(attempt);
        if (awakeMs() + delayMs >= deadline) {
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
      const isStep = path === STEPS_PATH && body !== undefined;
      const sent = isStep ? this.#batches.send(body, attempt.signal) : this.#fetch(method, path, body, attempt.signal);
      return (await sent) as Result;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  async #fetch(method: string, path: string, body: string | undefined, signal: AbortSignal): Promise<unknown> {
    const response = await fetch(this.url + path, { method, headers: this.headers, body, signal, redirect: "error" });
    if (!response.ok) throw refusalFrom(response.status, await response.text());
    return readJson(await response.text());
  }
}
