import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "@/lib/base/time";
import type { Admin } from "./admin";
import { type DemoClock, HISTORY_SECONDS } from "./clock";
import { PARTS } from "./fleet";
import { serveOnLoopback } from "./loopback";

const DRILL = { scope: { kind: "fleet" }, deadlineMs: 10_000 };
const POLL_MS = 50;

/** Alerts are really delivered, to a receiver on loopback that throws them away. */
async function addPager(admin: Admin): Promise<void> {
  const url = await serveOnLoopback({});
  await admin("POST", "/v1/destinations", { type: "webhook", name: "Simulated pager", url });
}

/** Only billing's flags, so that the other agents' wait for the visitor. */
async function reviewBilling(admin: Admin): Promise<void> {
  const { reviews } = await admin<{ reviews: { id: string; check: string }[] }>("GET", "/v1/reviews?agent=billing");
  for (const { id, check } of reviews)
    await admin("POST", `/v1/reviews/${id}/decision`, { decision: check === "pii" ? "false_alarm" : "confirmed" });
}

async function haltBilling(admin: Admin): Promise<string> {
  const halt = { scope: { kind: "agent", agent: "billing" }, reason: "It told a customer of a refund that had failed" };
  const { id } = await admin<{ id: string }>("POST", "/v1/halts", halt);
  // The clock waits too, or the receipt would count hurried seconds against the agent.
  const receipt = () => admin<{ instances: { state: string }[] }>("GET", `/v1/halts/${id}`);
  while ((await receipt()).instances.some(({ state }) => state !== "stopped")) await sleep(POLL_MS);
  return id;
}

async function drill(admin: Admin): Promise<void> {
  const firstAt = `${new Date(Date.now() + 91 * DAY_MS).toISOString().slice(0, 10)}T10:00`;
  await admin("POST", "/v1/drill-schedules", { ...DRILL, name: "Quarterly fire drill", firstAt, timeZone: "UTC" });
  const { id } = await admin<{ id: string }>("POST", "/v1/drills", DRILL);
  while ((await admin<{ state: string }>("GET", `/v1/drills/${id}`)).state === "running") await sleep(POLL_MS);
}

/** What the simulated admin did while the fleet's past went, quickly, through the real write path. */
export async function playHistory(admin: Admin, clock: DemoClock): Promise<void> {
  const untilMinute = (minute: number) => clock.hurryTo(minute * 60, PARTS.length);
  await addPager(admin);
  await admin("PUT", "/v1/policy", { maxCycles: 50 });
  await untilMinute(6);
  await reviewBilling(admin);
  const halt = await haltBilling(admin);
  await untilMinute(8);
  await admin("POST", `/v1/halts/${halt}/release`, { reason: "The customer has been told" });
  await untilMinute(HISTORY_SECONDS / 60);
  clock.keepTime();
  await drill(admin);
}
