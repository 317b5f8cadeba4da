import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from "node:http";
import { writeJson } from "@/lib/base/json";
import type { Problem } from "@/lib/base/problem";

export function send(
  response: ServerResponse,
  status: number,
  type: string,
  text: string | Uint8Array,
  headers?: OutgoingHttpHeaders,
): void {
  response.writeHead(status, {
    "content-type": type,
    "content-length": Buffer.byteLength(text),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    ...headers,
  });
  response.end(text);
}

export const sendJson = (
  response: ServerResponse,
  status: number,
  value: unknown,
  headers?: OutgoingHttpHeaders,
): void => send(response, status, "application/json", writeJson(value), headers);

/** RFC 9457. */
export function sendProblem(
  response: ServerResponse,
  { status, code, message, layer, path, retryAfterSeconds }: Problem,
): void {
  const document = { type: "about:blank", title: STATUS_CODES[status], status, detail: message, code, layer, path };
  send(response, status, "application/problem+json", JSON.stringify(document), {
    ...(retryAfterSeconds !== undefined && { "retry-after": String(retryAfterSeconds) }),
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    // On a new connection, the retry may come to a core that can reach the store.
    ...(status === 503 && layer === "store" && { connection: "close" }),
  });
}
