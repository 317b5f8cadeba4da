import { z } from "zod";
import { codeOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";

export const POST_TIMEOUT_MS = 10 * SECOND_MS;
const MAX_URL_LENGTH = 2000;

export const outboundUrlField = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// address", abort: true })
  .max(MAX_URL_LENGTH)
  .refine((url) => !new URL(url).username && !new URL(url).password, "must not hold a user name or password");

export interface Attempt {
  /** `retry` may work later; `refused` will not. */
  outcome: "delivered" | "retry" | "refused";
  /** Safe to show and to log: it holds nothing of the address or of the answer's body. */
  result: string;
  status?: number;
  retryAfterMs?: number;
}

function attemptOf({ status, headers }: Response): Attempt {
  const result = `HTTP ${status}`;
  if (status < 300) return { outcome: "delivered", result, status };
  if (status < 400) return { outcome: "refused", result: `${result}: redirects are not followed`, status };
  if (status < 500 && status !== 408 && status !== 429) return { outcome: "refused", result, status };
  const retryAfterMs = Number(headers.get("retry-after")) * SECOND_MS;
  return { outcome: "retry", result, status, retryAfterMs: retryAfterMs > 0 ? Math.ceil(retryAfterMs) : undefined };
}

/** Never throws, since the errors of `fetch` can quote the address. */
export async function postJson(
  url: string,
  body: string,
  { headers, signal }: { headers?: Record<string, string>; signal?: AbortSignal } = {},
): Promise<Attempt> {
  const waiting = new AbortController();
  const giveUp = () => waiting.abort();
  const timer = setTimeout(giveUp, POST_TIMEOUT_MS);
  signal?.addEventListener("abort", giveUp);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "Checksix", ...headers },
      body,
      redirect: "manual",
      signal: waiting.signal,
    });
    await response.body?.cancel().catch(() => {});
    return attemptOf(response);
  } catch (error) {
    if (waiting.signal.aborted) return { outcome: "retry", result: "No answer in time" };
    const code = error instanceof Error ? codeOf(error.cause) : undefined;
    return { outcome: "retry", result: code ? `Could not connect (${code})` : "Could not connect" };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}
