// For clients that speak only Streamable HTTP. Whoever reaches it acts as the agent, so it serves this machine alone.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { LRUCache } from "lru-cache";
import { messageOf } from "@/lib/common/problem";
import { type RelaySettings, relay } from "./relay";

/** Few clients say when they leave, so a new session ends the one that has been quiet longest. */
const MAX_SESSIONS = 32;

const LOOPBACK = /^(https?:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/;

function refuse(response: ServerResponse, status: number, message: string): void {
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } });
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "application/json" }).end(body);
}

export function createHttpFront(settings: RelaySettings): { server: Server; close(): Promise<unknown> } {
  const sessions = new LRUCache<string, StreamableHTTPServerTransport>({
    max: MAX_SESSIONS,
    dispose: (transport) => void transport.close(),
  });
  const closing = new Set<Promise<unknown>>();

  function newSession(): StreamableHTTPServerTransport {
    const transport = new StreamableHTTPServerTransport({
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

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin = host, "mcp-session-id": id } = request.headers;
    // A web page can make a browser send requests here.
    if (!LOOPBACK.test(host) || !LOOPBACK.test(origin)) return refuse(response, 403, "Only this machine is served.");
    const transport = typeof id === "string" ? sessions.get(id) : newSession();
    if (transport) await transport.handleRequest(request, response);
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
