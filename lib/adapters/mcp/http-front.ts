// For clients that speak only Streamable HTTP. Whoever it serves acts as the agent, and so must hold the agent's key.
import { hash, randomUUID, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeStream } from "node:stream/web";
import { WebStandardStreamableHTTPServerTransport as HttpTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { LRUCache } from "lru-cache";
import { unmarkedJson } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { changedBody, MAX_MESSAGE_BYTES, marked } from "./exact-integers";
import { type RelaySettings, relay } from "./relay";

/** Few clients say when they leave, so a new session ends the one that has been quiet longest. */
const MAX_SESSIONS = 32;

const LOOPBACK = /^(https?:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/;

function refuse(response: ServerResponse, status: number, message: string): void {
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } });
  const challenge = status === 401 && { "www-authenticate": "Bearer" };
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "application/json", ...challenge }).end(body);
}

function holdsKey(request: IncomingMessage, key: string): boolean {
  const given = bearerOf(request) ?? "";
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", key, "buffer"));
}

async function answerWith(transport: HttpTransport, request: IncomingMessage, response: ServerResponse) {
  const { method, headers } = request;
  const sent = method === "POST" ? new Response(Readable.toWeb(request) as ReadableStream) : undefined;
  const init = { method, headers, body: sent && changedBody(sent, marked), duplex: "half" } as RequestInit;
  const answer = await transport.handleRequest(new Request(`http://${headers.host}/mcp`, init));
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  const body = changedBody(answer, unmarkedJson);
  await pipeline(body ? Readable.fromWeb(body as NodeStream) : [], response);
}

export function createHttpFront(settings: RelaySettings, key: string): { server: Server; close(): Promise<unknown> } {
  const sessions = new LRUCache<string, HttpTransport>({
    max: MAX_SESSIONS,
    dispose: (transport) => void transport.close(),
  });
  const closing = new Set<Promise<unknown>>();

  function newSession(): HttpTransport {
    const transport = new HttpTransport({
      sessionIdGenerator: randomUUID,
      maxRequestBodySize: MAX_MESSAGE_BYTES,
      async onsessioninitialized(id) {
        const { closed } = await relay(transport, settings);
        sessions.set(id, transport);
        closing.add(closed);
        closed.then(() => closing.delete(closed) && sessions.delete(id));
      },
    });
    return transport;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin = host, "mcp-session-id": id } = request.headers;
    // A web page can make a browser send requests here.
    if (!LOOPBACK.test(host) || !LOOPBACK.test(origin)) return refuse(response, 403, "Only this machine is served.");
    if (!holdsKey(request, key)) return refuse(response, 401, "Send the agent's key, as `Authorization: Bearer KEY`.");
    const transport = typeof id === "string" ? sessions.get(id) : newSession();
    if (transport) await answerWith(transport, request, response);
    else refuse(response, 404, "There is no such session.");
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => refuse(response, 500, messageOf(error)));
  });
  return {
    server,
    close() {
      server.close().closeAllConnections();
      sessions.clear();
      return Promise.all(closing);
    },
  };
}
