import type { Client } from "@/lib/base/db/types";

/**
 * What the dashboard's process hands to the Next.js app. Opening the store outside Next's bundle keeps
 * native drivers out of it, so the build is quick and survives `npm pack`.
 */
interface DashboardHost {
  /** Read-only. */
  db: Client;
  coreUrl: string;
  publicUrl: string | undefined;
  singleSignOn?: boolean;
}

const shared = globalThis as { checksixDashboardHost?: DashboardHost };

export function provideHost(host: DashboardHost): void {
  shared.checksixDashboardHost = host;
}

export function dashboardHost(): DashboardHost {
  if (!shared.checksixDashboardHost) throw new Error("The dashboard runs only under `checksix serve`.");
  return shared.checksixDashboardHost;
}
