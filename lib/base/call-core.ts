import { problemSchema } from "./answer-fields";
import { readJsonOr, writeJson } from "./json";
import { codeOf, messageOf, Problem } from "./problem";

export const CALL_TIMEOUT_MS = 15_000;

/** Marks a read that keeps a screen fresh. The core may turn it away, to leave the browser a connection for a halt. */
export const BACKGROUND_HEADER = "x-checksix-background";

export const EFFECT_UNKNOWN = "Whether the request took effect is not known.";

interface CoreCall {
  method: string;
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
}

function unreachable(baseUrl: string, method: string, error: unknown): Problem {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  const doubt = method === "GET" || codeOf(cause) === "ECONNREFUSED" ? "" : ` ${EFFECT_UNKNOWN}`;
  const message = `No answer from Checksix${whereIs(baseUrl)} (${messageOf(cause) || codeOf(cause)}).${doubt}`;
  return new Problem(503, "core_unreachable", message, { cause });
}

const whereIs = (baseUrl: string): string => (baseUrl ? ` at ${baseUrl}` : "");

function refusalIn(baseUrl: string, { status }: Response, text: string): Problem {
  const { data: problem } = problemSchema.safeParse(readJsonOr(text, undefined));
  if (problem) return new Problem(status, problem.code, problem.detail, problem);
  const message = `What answered${whereIs(baseUrl)} with status ${status} is not Checksix.`;
  return new Problem(502, "unexpected_answer", message);
}

/** An answer that has begun well. Its body may take as long as `signal` allows. */
export async function fetchAnswer(baseUrl: string, { method, path, body, headers }: CoreCall, signal?: AbortSignal) {
  const lost = (error: unknown) => Promise.reject(unreachable(baseUrl, method, error));
  const response = await fetch(baseUrl.replace(/\/+$/, "") + path, {
    method,
    headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
    body: body === undefined ? undefined : writeJson(body),
    signal,
    cache: "no-store",
    redirect: "error",
  }).catch(lost);
  if (response.ok) return response;
  throw refusalIn(baseUrl, response, await response.text().catch(lost));
}

/** Every failure is a `Problem`. For a route of the core, use lib/http/client.ts, which also parses the answer. */
export async function fetchJson(
  baseUrl: string,
  call: CoreCall,
  signal = AbortSignal.timeout(CALL_TIMEOUT_MS),
): Promise<unknown> {
  const response = await fetchAnswer(baseUrl, call, signal);
  const text = await response.text().catch((error) => Promise.reject(unreachable(baseUrl, call.method, error)));
  const answer = readJsonOr(text, undefined);
  if (answer === undefined) throw refusalIn(baseUrl, response, text);
  return answer;
}
