import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "@/lib/base/time";
import type { Client } from "@/lib/http/client";
import { type DemoClock, HISTORY_SECONDS } from "./clock";
import { PARTS } from "./fleet";
import { serveOnLoopback } from "./loopback";

const DRILL = { scope: { kind: "fleet" }, deadlineMs: 10_000 } as const;
const POLL_MS = 50;

/** Alerts are really delivered, to a receiver on loopback that throws them away. */
async function addPager(admin: Client): Promise<void> {
  const url = await serveOnLoopback({});
  await admin("POST /v1/destinations", { body: { type: "webhook", name: "Simulated pager", url } });
}

/** Only billing's flags, so that the other agents' wait for the visitor. */
async function reviewBilling(admin: Client): Promise<void> {
  const { reviews } = await admin("GET /v1/reviews", { query: { agent: "billing" } });
  for (const { id, check } of reviews)
    await admin("POST /v1/reviews/{id}/decision", {
      params: { id },
      body: { decision: check === "pii" ? "false_alarm" : "confirmed" },
    });
}

async function haltBilling(admin: Client): Promise<string> {
  const halt = {
    scope: { kind: "agent", agent: "billing" },
    reason: "It told a customer of a refund that had failed",
  } as const;
  const { id } = await admin("POST /v1/halts", { body: halt });
  // The clock waits too, or the receipt would count hurried seconds against the agent.
  const receipt = () => admin("GET /v1/halts/{id}", { params: { id } });
  while ((await receipt()).instances.some(({ state }) => state !== "stopped")) await sleep(POLL_MS);
  return id;
}

async function drill(admin: Client): Promise<void> {
  const firstAt = `${new Date(Date.now() + 91 * DAY_MS).toISOString().slice(0, 10)}T10:00`;
  await admin("POST /v1/drill-schedules", {
    body: { ...DRILL, name: "Quarterly fire drill", firstAt, timeZone: "UTC" },
  });
  const { id } = await admin("POST /v1/drills", { body: DRILL });
  while ((await admin("GET /v1/drills/{id}", { params: { id } })).state === "running") await sleep(POLL_MS);
}

/** What the simulated admin did while the fleet's past went, quickly, through the real write path. */
export async function playHistory(admin: Client, clock: DemoClock): Promise<void> {
  const untilMinute = (minute: number) => clock.hurryTo(minute * 60, PARTS.length);
  await addPager(admin);
  await admin("PUT /v1/policy", { body: { maxCycles: 50 } });
  await untilMinute(6);
  await reviewBilling(admin);
  const halt = await haltBilling(admin);
  await untilMinute(8);
  await admin("POST /v1/halts/{id}/release", { params: { id: halt }, body: { reason: "The customer has been told" } });
  await untilMinute(HISTORY_SECONDS / 60);
  clock.keepTime();
  await drill(admin);
}
