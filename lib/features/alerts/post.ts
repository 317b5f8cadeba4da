import { z } from "zod";
import { codeOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";

export const POST_TIMEOUT_MS = 10 * SECOND_MS;
const MAX_URL_LENGTH = 2000;

export const outboundUrlField = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// address", abort: true })
  .max(MAX_URL_LENGTH)
  .refine((url) => !new URL(url).username && !new URL(url).password, "must not hold a user name or password");

const MAX_HEADERS = 20;
const MAX_HEADER_LENGTH = 8192;
const MAX_ANSWER_BYTES = 64 * 1024;
/** These frame or sign a request. */
const OWN_HEADERS =
  /^(?:host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-(?:length|encoding)|webhook-.*)$/i;

/** No message quotes a value, which is usually a token. */
export const headersField = z
  .record(
    z.string(),
    z
      .string()
      .trim()
      .min(1, "must not be empty")
      .max(MAX_HEADER_LENGTH)
      .regex(/^[ -~]*$/, "must be printable ASCII on one line"),
  )
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `must be at most ${MAX_HEADERS}`)
  .refine(
    (headers) => Object.keys(headers).every((name) => /^[a-z][\w.-]{0,99}$/i.test(name)),
    "must each have a name of letters, digits and hyphens",
  )
  .refine(
    (headers) => !Object.keys(headers).some((name) => OWN_HEADERS.test(name)),
    "must not hold one that Checksix sets itself, such as Host, Content-Length or a signature",
  )
  .transform((headers) =>
    Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
  )
  .describe("Sent with every request. They are stored encrypted, and never shown.");

export interface Attempt {
  /** `retry` may work later; `refused` will not. */
  outcome: "delivered" | "retry" | "refused";
  /** Safe to show and to log: it holds nothing of the address or of the answer's body. */
  result: string;
  status?: number;
  retryAfterMs?: number;
  /** The start of a success's body, if it was asked for. */
  answer?: Uint8Array;
}

function attemptOf({ status, headers }: Response): Attempt {
  const result = `HTTP ${status}`;
  if (status < 300) return { outcome: "delivered", result, status };
  if (status < 400) return { outcome: "refused", result: `${result}: redirects are not followed`, status };
  if (status < 500 && status !== 408 && status !== 429) return { outcome: "refused", result, status };
  const retryAfterMs = Number(headers.get("retry-after")) * SECOND_MS;
  return { outcome: "retry", result, status, retryAfterMs: retryAfterMs > 0 ? Math.ceil(retryAfterMs) : undefined };
}

async function startOf({ body }: Response): Promise<Uint8Array> {
  let answer = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    answer = Buffer.concat([answer, chunk]);
    if (answer.length >= MAX_ANSWER_BYTES) break;
  }
  return answer;
}

interface PostOptions {
  /** With names in lower case. A `content-type` is for a body that is not JSON. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
  readsAnswer?: boolean;
}

/** Never throws, since the errors of `fetch` can quote the address. */
export async function postJson(
  url: string,
  body: string | Uint8Array<ArrayBuffer>,
  { headers, signal, readsAnswer }: PostOptions = {},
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
    if (readsAnswer && response.ok) return { ...attemptOf(response), answer: await startOf(response) };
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
