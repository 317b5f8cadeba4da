// For clients that speak only Streamable HTTP. Whoever it serves acts as the agent, and so must hold the agent's key.
import { hash, randomUUID, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeStream } from "node:stream/web";
import {
  classifyInboundRequest,
  WebStandardStreamableHTTPServerTransport as HttpTransport,
  PARSE_ERROR,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { unmarkedJson } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { changedBody, marked } from "./exact-integers";
import { type RelaySettings, relay } from "./relay";
import { SessionlessClients } from "./sessionless";

/** Few clients say when they leave, so a new session ends the one that has been quiet longest. */
const MAX_SESSIONS = 32;

const LOOPBACK = /^(https?:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/;

function refuse(response: ServerResponse, status: number, message: string, code = -32000): void {
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code, message } });
  const challenge = status === 401 && { "www-authenticate": "Bearer" };
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "application/json", ...challenge }).end(body);
}

function holdsKey(request: IncomingMessage, key: string): boolean {
  const given = bearerOf(request) ?? "";
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", key, "buffer"));
}

/** Undefined if it is not JSON. */
async function messageIn(request: IncomingMessage): Promise<unknown> {
  const text = await new Response(changedBody(new Response(Readable.toWeb(request) as ReadableStream), marked)).text();
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function answerWith(answer: Response, response: ServerResponse): Promise<void> {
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
  let sessionless: Promise<SessionlessClients> | undefined;

  function newSession(): HttpTransport {
    const transport = new HttpTransport({
      sessionIdGenerator: randomUUID,
      async onsessioninitialized(id) {
        const { closed } = await relay(transport, settings);
        sessions.set(id, transport);
        closing.add(closed);
        closed.then(() => closing.delete(closed) && sessions.delete(id));
      },
    });
    return transport;
  }

  function withoutSession(): Promise<SessionlessClients> {
    sessionless ??= (async () => {
      const clients = new SessionlessClients(() => {
        sessionless = undefined;
      });
      const { closed } = await relay(clients, settings).catch((error) =>
        clients.close().then(() => Promise.reject(error)),
      );
      closing.add(closed);
      closed.then(() => closing.delete(closed));
      return clients;
    })();
    return sessionless;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin = host, "mcp-session-id": id } = request.headers;
    // A web page can make a browser send requests here.
    if (!LOOPBACK.test(host) || !LOOPBACK.test(origin)) return refuse(response, 403, "Only this machine is served.");
    if (!holdsKey(request, key)) return refuse(response, 401, "Send the agent's key, as `Authorization: Bearer KEY`.");
    const { method: httpMethod = "GET", headers } = request;
    const body = httpMethod === "POST" ? await messageIn(request) : null;
    if (body === undefined) return refuse(response, 400, "The body is not JSON.", PARSE_ERROR);
    const route = classifyInboundRequest({ httpMethod, body });
    if (route.kind === "reject") return refuse(response, route.httpStatus, route.message, route.code);
    if (route.kind === "modern") {
      const hungUp = new AbortController();
      response.once("close", () => hungUp.abort());
      return answerWith(await (await withoutSession()).serve(route, hungUp.signal), response);
    }
    const transport = typeof id === "string" ? sessions.get(id) : newSession();
    if (!transport) return refuse(response, 404, "There is no such session.");
    const sent = new Request(`http://${host}/mcp`, { method: httpMethod, headers } as RequestInit);
    await answerWith(await transport.handleRequest(sent, { parsedBody: body }), response);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => refuse(response, 500, messageOf(error)));
  });
  return {
    server,
    async close() {
      server.close().closeAllConnections();
      sessions.clear();
      await sessionless?.then((clients) => clients.close()).catch(() => {});
      return Promise.all(closing);
    },
  };
}
