import { problemSchema } from "./answer-fields";
import { readJsonOr, writeJson } from "./json";
import { codeOf, messageOf, Problem } from "./problem";

const CALL_TIMEOUT_MS = 15_000;

/** Marks a read that keeps a screen fresh. The core may turn it away, to leave the browser a connection for a halt. */
export const BACKGROUND_HEADER = "x-checksix-background";

export const EFFECT_UNKNOWN = "Whether the request took effect is not known.";

interface CoreCall {
  method: string;
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
}

/** Every failure is a `Problem`. For a route of the core, use lib/http/client.ts, which also parses the answer. */
export async function fetchJson(baseUrl: string, { method, path, body, headers }: CoreCall): Promise<unknown> {
  const where = baseUrl ? ` at ${baseUrl}` : "";
  let response: Response;
  let text: string;
  try {
    response = await fetch(baseUrl.replace(/\/+$/, "") + path, {
      method,
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      body: body === undefined ? undefined : writeJson(body),
      signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
      cache: "no-store",
      redirect: "error",
    });
    text = await response.text();
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const doubt = method === "GET" || codeOf(cause) === "ECONNREFUSED" ? "" : ` ${EFFECT_UNKNOWN}`;
    throw new Problem(
      503,
      "core_unreachable",
      `No answer from Checksix${where} (${messageOf(cause) || codeOf(cause)}).${doubt}`,
      { cause },
    );
  }
  const answer = readJsonOr(text, undefined);
  if (response.ok && answer !== undefined) return answer;
  const { data: problem } = problemSchema.safeParse(answer);
  if (problem) throw new Problem(response.status, problem.code, problem.detail, problem);
  throw new Problem(502, "unexpected_answer", `What answered${where} with status ${response.status} is not Checksix.`);
}
