// What differs between providers outside the body of a request.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "@/lib/adapters/refusal";
import { eventFrame } from "@/lib/base/event-stream";
import type { Problem } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { sendJson } from "@/lib/base/wire/respond";
import { KEY_HEADERS } from "@/lib/features/fleet/upstreams/call-upstream";
import type { ProtocolName } from "@/lib/features/fleet/upstreams/fields";

export interface Provider {
  name: ProtocolName;
  /** What the proxy's paths begin with. The rest is added to the upstream's base URL. */
  prefix: string;
  errorBody(problem: Problem): object;
  errorFrame(problem: Problem): string;
  /** Keeps a stream alive while its frames are held back. */
  ping: string;
}

const ERROR_TYPES: Record<number, string> = { 401: "authentication_error", 403: "permission_error" };
const typeOf = ({ status }: Problem): string =>
  ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");

export const openai: Provider = {
  name: "openai",
  prefix: "/proxy/openai/v1",
  errorBody: (problem) => {
    const { message, code, layer, path } = problem;
    return { error: { message, type: typeOf(problem), param: path || null, code, layer } };
  },
  errorFrame: (problem) => errorEvent(openai, problem),
  ping: ": ping\n\n",
};

export const azure: Provider = {
  ...openai,
  name: "azure",
  prefix: "/proxy/azure",
};

export const anthropic: Provider = {
  name: "anthropic",
  prefix: "/proxy/anthropic",
  errorBody: (problem) => {
    const { message, code, layer, status } = problem;
    const type = { 404: "not_found_error", 413: "request_too_large" }[status] ?? typeOf(problem);
    return { type: "error", error: { type, message, code, layer } };
  },
  errorFrame: (problem) => errorEvent(anthropic, problem),
  ping: eventFrame("ping", { type: "ping" }),
};

const GOOGLE_STATUSES: Record<number, string> = { 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND" };

export const gemini: Provider = {
  name: "gemini",
  prefix: "/proxy/gemini",
  errorBody: ({ status: code, code: reason, message, layer }) => {
    const info = {
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason,
      domain: "checksix",
      metadata: { layer },
    };
    const status = GOOGLE_STATUSES[code] ?? (code < 500 ? "INVALID_ARGUMENT" : "UNAVAILABLE");
    return { error: { code, message, status, details: [info] } };
  },
  // Google's client for JavaScript skips a frame that has a name, and that for Python fails at a comment.
  errorFrame: (problem) => `data: ${JSON.stringify(gemini.errorBody(problem))}\n\n`,
  ping: "\n\n",
};

/** A Responses client reads the fields at the top, and the AI SDK only with a number. The others read `error`. */
function errorEvent(provider: Provider, problem: Problem): string {
  const { code, message } = problem;
  return eventFrame("error", { type: "error", sequence_number: 0, code, message, ...provider.errorBody(problem) });
}

/** Some clients send two headers, with a placeholder in one. Gemini also takes a key in the query. */
export function clientKeyOf(request: IncomingMessage): string | undefined {
  const inQuery = request.url?.startsWith(gemini.prefix) && /[?&]key=([^&]+)/.exec(request.url)?.[1];
  const given = [bearerOf(request), ...KEY_HEADERS.map((name) => request.headers[name]), inQuery].filter(
    (key) => typeof key === "string",
  );
  return given.find((key) => key.startsWith("c6")) ?? given[0];
}

export function sendError(provider: Provider, response: ServerResponse, problem: Problem): void {
  const { status, retryAfterSeconds } = problem;
  sendJson(response, status, provider.errorBody(problem), {
    "x-should-retry": String(status >= 500 && problem.code !== "upstream_unreadable"),
    ...(retryAfterSeconds !== undefined && { "retry-after": String(retryAfterSeconds) }),
    ...(problem instanceof Refusal && { "x-checksix-outcome": problem.outcome }),
    ...(problem instanceof Refusal && problem.review && { "x-checksix-review": problem.review }),
  });
}
