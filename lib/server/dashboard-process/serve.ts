import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { connect } from "@/lib/base/db/connect";
import type { Client } from "@/lib/base/db/types";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import type { Settings } from "@/lib/base/settings";
import { provideHost } from "./host";

/** Gives the Next.js app its store and its core. */
export async function openHost(settings: Settings): Promise<Client> {
  const db = await connect(settings, "read");
  const { serverUrl: coreUrl, publicUrl, oidc } = settings;
  provideHost({ db, coreUrl, publicUrl, singleSignOn: oidc !== undefined });
  return db;
}

/** Gives the loopback port on which the Next.js app answers. */
export async function serveApp(): Promise<number> {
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
  return port;
}
