// What the scenarios of the chart and of the image share.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PACKAGE_ROOT } from "@/lib/base/package-root";

const PATIENCE_MS = 120_000;
const RETRY_MS = 250;

export const CHART = join(PACKAGE_ROOT, "deploy/helm/checksix");
export const EXAMPLE_AGENT = join(PACKAGE_ROOT, "deploy/helm/agent.yaml");

export const ON_A_VOLUME = { image: "registry.example.com/checksix:1" };
export const ON_POSTGRESQL = {
  ...ON_A_VOLUME,
  store: "postgresql",
  secretName: "checksix",
  publicUrl: "https://checksix.example.com",
  ingress: { enabled: true },
  singleSignOn: {
    issuer: "https://id.example.com",
    clientId: "checksix",
    groups: { platform: { role: "admin" }, "billing-oncall": { role: "oncall", tags: ["billing"] } },
  },
};

/** Tries until it no longer throws. */
export async function eventually<Value>(attempt: () => Value | Promise<Value>): Promise<Value> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}
