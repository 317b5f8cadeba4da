// A server with a small simulated fleet. It needs no model, and its data folder is its own and goes when it ends.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { createToken } from "@/lib/features/fleet/people/create-token";
import { inviteFirstAdmin } from "@/lib/features/fleet/people/invitations";
import { bearerClient } from "@/lib/http/client";
import { openStore } from "@/lib/ledger/store";
import { startServer } from "@/lib/server/start-server";
import { DemoClock } from "./clock";
import { createFleet } from "./fleet";
import { playHistory } from "./history";
import { askThroughProxy } from "./proxied";

async function demo(dataFolder: string, port: number): Promise<void> {
  const asked = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
  const settings = readSettings({ CHECKSIX_DATA: dataFolder, CHECKSIX_LOG_LEVEL: "warn" });
  const clock = new DemoClock();
  const { now } = clock;

  const store = await openStore({ ...settings, now });
  await store.writer.write((tx) => tx.append({ kind: "store.simulated", actor: "system:demo" }));
  const { token } = await createToken(store, "system:demo", { name: "simulated-admin", role: "admin" });
  await store.close();

  const server = await startServer({ settings, host: "127.0.0.1", port, dashboard: true, now });
  try {
    const admin = bearerClient(server.url, token);
    const fleet = await createFleet(server.url, admin, clock);
    console.error("Simulating some history…");
    await askThroughProxy(server.url, admin);
    const ended = Promise.race([fleet.play(), asked]).finally(fleet.stop);
    const ready = await Promise.race([playHistory(admin, clock).then(() => true), ended.then(() => false)]);
    if (!ready) return;
    console.log(`The demo is running on ${server.url}. Ctrl-C ends it and deletes its data.`);
    console.log(
      `Open this one-time link to create your sign-in: ${server.url}${(await inviteFirstAdmin(server.core))?.path}`,
    );
    await ended;
  } finally {
    await server.stop();
  }
}

const { values } = parseArgs({ options: { port: { type: "string", default: "4600" } } });
const dataFolder = mkdtempSync(join(tmpdir(), "checksix-demo-"));
try {
  await demo(dataFolder, Number(values.port));
} catch (error) {
  console.error(isProblem(error) ? error.message : error);
  process.exitCode = 2;
}
rmSync(dataFolder, { recursive: true, force: true });
process.exit();
