import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "@/lib/ledger/store";
import { verifyStore } from "@/lib/ledger/verify-store";
import { Api } from "@/lib/testing/api";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { LONG, seeded } from "./support";

const KILLS = 40;
const MAX_KILLS = 10 * KILLS;
const MAX_STEPS_PER_LANE = 100_000;
const MAX_KILL_DELAY_MS = 150;
const KILL_WORKERS = fileURLToPath(new URL("kill-workers.cjs", import.meta.url));
/** The long one is read in the pool. On SQLite, both are written by a thread. */
const CONTENTS = { long: "The parcel left the depot. ".repeat(10_000), short: "Where is it?" };

test.runIf(LONG).each(DIALECTS)(
  `on %s, workers killed mid-step at ${KILLS} or more random moments lose nothing and repeat nothing`,
  { timeout: KILLS * 45_000 },
  async (dialect) => {
    const store = await scratchStore(dialect);
    const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(KILL_WORKERS)}`;
    const server = await spawnServer({ ...store.env, NODE_OPTIONS });
    onTestFinished(() => server.stop("SIGKILL"));
    const token = (await runCli(["token", "create", "kim", "--role", "admin"], store.env)).stdout.trim();
    const admin = new Api(server.url, token);
    const ada = await admin.addAgent("ada");

    const [answered, refusals] = [{ long: [], short: [] }, new Set()];
    let isKilling = true;
    const lanes = Object.entries(CONTENTS).map(async ([run, content]) => {
      for (let sent = 0; isKilling && sent < MAX_STEPS_PER_LANE; sent++) {
        const id = `step-${answered[run].length}`;
        const { status, body } = await ada.request("POST", "/v1/steps", { id, run, stage: "observe", content });
        if (status === 200) answered[run].push({ id, seq: body.seq });
        else refusals.add(`${status} ${body.code}`);
      }
    });
    const random = seeded(17);
    for (let kills = 0; kills < MAX_KILLS && (kills < KILLS || !refusals.has("503 worker_failed")); kills++) {
      const before = answered.long.length;
      await expect.poll(() => answered.long.length).toBeGreaterThan(before);
      await sleep(random() * MAX_KILL_DELAY_MS);
      server.child.kill("SIGUSR2");
    }
    const killedAt = answered.long.length;
    await expect.poll(() => answered.long.length).toBeGreaterThan(killedAt + 1);
    isKilling = false;
    await Promise.all(lanes);
    refusals.delete("503 store_unavailable");
    expect([...refusals]).toEqual(["503 worker_failed"]);
    await admin.halt();
    expect((await ada.decide("pay")).outcome).toBe("halt");
    await server.stop();

    const { db, close } = await openStore(store);
    onTestFinished(close);
    await verifyStore(db);
    const leaves = (
      await db.entry.findMany({ where: { stage: "observe" }, orderBy: { seq: "asc" }, select: { leaf: true } })
    ).map(({ leaf }) => JSON.parse(leaf));
    for (const run of Object.keys(CONTENTS))
      expect(leaves.filter((leaf) => leaf.run === run).map(({ step, seq }) => ({ id: step, seq }))).toEqual(
        answered[run],
      );
  },
);
