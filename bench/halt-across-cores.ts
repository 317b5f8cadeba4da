// How soon a halt made on one core reaches a stream on another, through PostgreSQL. Usage: npm run bench:cores
import { setTimeout as sleep } from "node:timers/promises";
import { Api } from "@/lib/testing/api";
import { createScratchStore, TEST_POSTGRES } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { findPostgres, startPostgres } from "@/scripts/testing/postgres";
import { median, quantile } from "./steps/load";

const ROUNDS = 20;
const TARGET_MS = 100;
const GIVE_UP_MS = 5000;

const programs = findPostgres();
if (!programs) throw new Error("PostgreSQL is not installed.");
const postgres = await startPostgres(programs, { sync: true });
process.env[TEST_POSTGRES] = postgres.url;
const store = await createScratchStore("postgresql");
const [first, second] = [await spawnServer(store.env), await spawnServer(store.env)];
try {
  const admin = new Api(
    first.url,
    (await runCli(["token", "create", "bench", "--role", "admin"], store.env)).stdout.trim(),
  );
  const signal = await (await admin.addAgent("bench")).at(second.url).listen("/v1/signal?instance=bench");
  const delaysMs: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    // Uneven, so that no round keeps step with the poll.
    await sleep(300 + 13 * round);
    const [reason, startedAt] = [`Round ${round}.`, performance.now()];
    const halting = admin.halt(undefined, reason);
    while (!JSON.stringify(signal.events.slice(-3)).includes(reason) && performance.now() - startedAt < GIVE_UP_MS)
      await sleep(1);
    delaysMs.push(performance.now() - startedAt);
    await admin.release((await halting).id);
  }
  signal.close();
  console.log(
    `Told on the other core after ${median(delaysMs).toFixed(0)} ms at the median, ${quantile(delaysMs, 1).toFixed(0)} ms at worst; target ${TARGET_MS} ms.`,
  );
  if (quantile(delaysMs, 1) > TARGET_MS) process.exitCode = 1;
} finally {
  await Promise.all([first.stop(), second.stop()]);
  await store.remove();
  postgres.remove();
}
