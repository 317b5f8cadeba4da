import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { Core } from "@/lib/features/core";
import type { Dashboard } from "./dashboard-proxy";

/** Under `npm run dev`, Next.js reloads pages over a WebSocket, which has to pass through the core's port. */
export const createReloadTunnel =
  (core: Core, dashboard: Dashboard) => async (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on("error", () => {});
    const port = await dashboard.port();
    if (port === undefined) return void socket.destroy();
    const upstream = connect({ host: "127.0.0.1", port, signal: core.stopping });
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(Buffer.concat([Buffer.from(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`), head]));
    pipeline(socket, upstream, socket, () => {});
  };
