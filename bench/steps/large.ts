import { statSync } from "node:fs";
import { storeFile } from "@/lib/base/db/location";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { interleave } from "./compare";
import { median } from "./load";
import { type Checksix, startChecksix } from "./targets";

const SCREENS = `/ /?range=24h /?range=90d /halts /agents /runs /runs?outcome=deny /runs?state=halted /runs?id=fill
  /reviews /findings /findings?action=halt /peers /invariants /calibration /policy /drills /alerts
  /ledger /ledger/5 /ledger?text=nowhere /ledger?outcome=deny`.split(/\s+/);

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function measureScreens({ admin, agent }: Checksix): Promise<void> {
  const { seq: runId } = await agent.observe("A run to look at.");
  const times: [path: string, ms: number][] = [];
  for (const path of [...SCREENS, `/runs/${runId}`, `/agents/${agent.name}`]) {
    const samples: number[] = [];
    while (samples.length < 3) samples.push(await timed(() => admin.ok("GET", path)));
    times.push([path, median(samples)]);
  }
  console.log(
    `Screens, in ms: ${times
      .sort(([, a], [, b]) => b - a)
      .map(([path, ms]) => `${path} ${Math.round(ms)}`)
      .join(", ")}`,
  );
}

/** `dataFolder` comes from `npm run bench:fill`. This adds some steps to it. */
export async function measureLargeStore(dataFolder: string): Promise<void> {
  const large = { dataFolder, env: { CHECKSIX_DATA: dataFolder } };
  const startedAt = performance.now();
  const server = await spawnServer(large.env);
  const { status } = await fetch(`${server.url}/healthz`);
  console.log(`Start to ready (${status}): ${Math.round(performance.now() - startedAt)} ms`);
  await server.stop();

  const watched = await startChecksix("large", large, { dashboard: true });
  try {
    const { seq: size } = await watched.admin.call("GET /v1/status");
    console.log(`${size} entries, ${Math.round(statSync(storeFile(dataFolder)).size / size)} bytes on disk for each`);
    await measureScreens(watched);
  } finally {
    await watched.stop();
  }

  const empty = await createScratchStore();
  const cores = [await startChecksix("large", large), await startChecksix("empty", empty)];
  try {
    const [full = 0, fresh = 0] = (await interleave(cores)).map(({ perSecond }) => perSecond);
    console.log(
      `Steps/s against an empty store: ${Math.round(full)} and ${Math.round(fresh)}, ${(full / fresh).toFixed(2)}×`,
    );
  } finally {
    await Promise.all(cores.map((core) => core.stop()));
    await empty.remove();
  }

  let report = "";
  const verifyMs = await timed(async () => {
    report = (await runCli(["ledger", "verify"], large.env)).stdout.trim();
  });
  console.log(`ledger verify: ${Math.round((1000 * Number(/\d+/.exec(report))) / verifyMs)} entries/s. ${report}`);
}
