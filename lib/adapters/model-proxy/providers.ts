// What differs between OpenAI and Anthropic outside the body of a request.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "@/lib/adapters/refusal";
import { eventFrame } from "@/lib/base/event-stream";
import type { Problem } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { sendJson } from "@/lib/base/wire/respond";
import type { ProtocolName } from "@/lib/features/fleet/upstreams/fields";

export interface Provider {
  name: ProtocolName;
  /** What the proxy's paths begin with. The rest is added to the upstream's base URL. */
  prefix: string;
  keyHeaders(key: string, request: IncomingMessage): Record<string, string>;
  errorBody(problem: Problem): object;
  /** Keeps a stream alive while its frames are held back. */
  ping: string;
}

const ERROR_TYPES: Record<number, string> = { 401: "authentication_error", 403: "permission_error" };
const typeOf = ({ status }: Problem): string =>
  ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");

export const openai: Provider = {
  name: "openai",
  prefix: "/proxy/openai/v1",
  keyHeaders: (key) => ({ authorization: `Bearer ${key}` }),
  errorBody: (problem) => {
    const { message, code, layer, path } = problem;
    return { error: { message, type: typeOf(problem), param: path || null, code, layer } };
  },
  ping: ": ping\n\n",
};

export const anthropic: Provider = {
  name: "anthropic",
  prefix: "/proxy/anthropic",
  // Each version of the API has its place for the key, and the client knows which version it speaks.
  keyHeaders: (key, { headers }): Record<string, string> =>
    headers["x-api-key"] === undefined ? { authorization: `Bearer ${key}` } : { "x-api-key": key },
  errorBody: (problem) => {
    const { message, code, layer, status } = problem;
    const type = { 404: "not_found_error", 413: "request_too_large" }[status] ?? typeOf(problem);
    return { type: "error", error: { type, message, code, layer } };
  },
  ping: eventFrame("ping", { type: "ping" }),
};

/** A Responses client reads the fields at the top, and the AI SDK only with a number. The others read `error`. */
export function errorFrame(provider: Provider, problem: Problem): string {
  const { code, message } = problem;
  return eventFrame("error", { type: "error", sequence_number: 0, code, message, ...provider.errorBody(problem) });
}

/** Some clients send both headers, with a placeholder in one. */
export function clientKeyOf(request: IncomingMessage): string | undefined {
  const given = [bearerOf(request), request.headers["x-api-key"]].filter((key) => typeof key === "string");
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
