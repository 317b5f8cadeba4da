// The dashboard's process. The core starts it, and is the only one to connect to it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { connect } from "@/lib/base/db/connect";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { messageOf } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { provideHost } from "./host";
import type { Pulse } from "./process";

const PULSE_MS = 1000;

process.on("disconnect", () => process.exit());
// Ctrl-C reaches every process of the terminal. The core decides when this one ends.
process.on("SIGINT", () => {});

const settings = readSettings();
const db = await connect(settings, "read").catch((error) => {
  // The core logs this, and starts another.
  console.error(messageOf(error));
  process.exit(1);
});
provideHost({
  db,
  coreUrl: settings.serverUrl,
  publicUrl: settings.publicUrl,
  singleSignOn: settings.oidc !== undefined,
});

const server = createServer();
// The core keeps its connections open, and must be the one to close them.
server.keepAliveTimeout = 0;
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address() as AddressInfo;

const dev = process.env.CHECKSIX_DEV === "1";
// React picks its build when it is first imported.
Object.assign(process.env, { NODE_ENV: dev ? "development" : "production" });
const { default: next } = await import("next");
const app = next({ dev, dir: PACKAGE_ROOT, hostname: "127.0.0.1", port, httpServer: server });
await app.prepare();
server.on("request", app.getRequestHandler());

const pulse = () => process.connected && process.send?.({ port } satisfies Pulse);
pulse();
setInterval(pulse, PULSE_MS);
