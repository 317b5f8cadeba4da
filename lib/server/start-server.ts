import { once, setMaxListeners } from "node:events";
import { createServer, type Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { isDatabaseError } from "@/lib/base/db/errors";
import { createLog } from "@/lib/base/log";
import { isProblem } from "@/lib/base/problem";
import type { Settings } from "@/lib/base/settings";
import { createCore } from "@/lib/features/core";
import { adminFromSettings } from "@/lib/features/fleet/people/first-admin";
import { ssoSettings } from "@/lib/features/fleet/people/sso/settings";
import { settleRestore } from "@/lib/features/records/backups/settle-restore";
import { openStoreOrBackup } from "@/lib/features/records/backups/settle-secret";
import { withdrawCore } from "@/lib/features/records/secret/running-cores";
import { runJobs } from "@/lib/features/scheduler";
import type { Dashboard } from "@/lib/http/dashboard-proxy";
import { createDispatcher } from "@/lib/http/dispatch";
import { createReloadTunnel } from "@/lib/http/reload-tunnel";
import { ROUTES } from "@/lib/http/routes/index";
import { DashboardProcess } from "./dashboard-process/process";
import { JOBS } from "./jobs";
import { listen } from "./listen";

const HEADERS_TIMEOUT_MS = 10_000;
/** For receiving a whole request. Answers and streams may take longer. */
const REQUEST_TIMEOUT_MS = 30_000;
/** Longer than the idle time of common proxies, so that they close a connection before we do. */
const KEEP_ALIVE_MS = 75_000;
const SHUTDOWN_GRACE_MS = 5000;
const IDLE_SWEEP_MS = 20;

interface ServerOptions {
  settings: Settings;
  host: string;
  port: number;
  /** Whether to start the dashboard's process, or else one that runs already. */
  dashboard: boolean | Dashboard;
  now?: () => number;
}

/** Lets requests in flight finish, for a while. */
async function closeGently(server: Server): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
  const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
  await once(server.close(), "close");
  clearInterval(sweep);
  clearTimeout(deadline);
}

/** The `url` that it gives is where this machine reaches it. */
export async function startServer({ settings, host, port, dashboard, now }: ServerOptions) {
  const log = createLog(settings.logLevel, (error) => isDatabaseError(isProblem(error) ? error.cause : error));
  const store = await openStoreOrBackup({ ...settings, now }, log);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const core = createCore(store, settings, log, stopping.signal);
  const dashboardProcess = new DashboardProcess(core);
  const timeouts = {
    headersTimeout: HEADERS_TIMEOUT_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: 1000,
  };
  const site = { core, routes: ROUTES, dashboard: typeof dashboard === "boolean" ? dashboardProcess : dashboard };
  const server = createServer(timeouts, createDispatcher(site));

  if (process.env.CHECKSIX_DEV === "1") server.on("upgrade", createReloadTunnel(core, dashboardProcess));

  let url: string;
  try {
    // A mistake in them is named now, and not at the first sign-in.
    core.service(ssoSettings);
    await settleRestore(core);
    await adminFromSettings(core, settings.firstAdmin);
    for (const job of JOBS) await job.start?.(core);
    url = await listen(server, host, port);
  } catch (error) {
    stopping.abort();
    await store.close();
    throw error;
  }
  core.url = settings.publicUrl ?? url;
  const jobs = runJobs(core, JOBS);
  if (dashboard === true) dashboardProcess.start(url);

  async function stop(): Promise<void> {
    core.draining = true;
    // An ingress needs time to notice that this core is no longer ready.
    if (settings.drainMs > 0) await sleep(settings.drainMs);
    stopping.abort();
    await Promise.all([closeGently(server), dashboardProcess.stop(), jobs]);
    await withdrawCore(core);
    await store.close();
  }
  let stopped: Promise<void> | undefined;
  return { core, url, stop: () => (stopped ??= stop()) };
}
