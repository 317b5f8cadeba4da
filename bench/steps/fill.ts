// Makes a large store through a real server's write path, and reports the core's memory as it grows.
// Usage: npm run bench:fill -- FOLDER [STEPS]
import { resolve } from "node:path";
import { MAX_STEPS_PER_BATCH } from "@/lib/pipeline/read-steps.worker";
import { openConnection } from "./load";
import { startChecksix } from "./targets";
import { endlessSteps } from "./workload";

const CONNECTIONS = 4;
const REPORT_EVERY = 500_000;

const [folder, wanted = "10000000"] = process.argv.slice(2);
if (!folder || !(Number(wanted) > 0)) {
  console.error("Usage: npm run bench:fill -- FOLDER [STEPS]");
  process.exit(2);
}

const dataFolder = resolve(folder);
const core = await startChecksix("Checksix", { dataFolder, env: { CHECKSIX_DATA: dataFolder } });
const startedAt = performance.now();
let sent = 0;

async function fill(): Promise<void> {
  const [connection, steps] = [await openConnection(core), endlessSteps(`fill-${crypto.randomUUID()}`)];
  while (sent < Number(wanted)) {
    sent += MAX_STEPS_PER_BATCH;
    if (sent % REPORT_EVERY === 0) {
      console.log(
        `${sent} steps after ${Math.round((performance.now() - startedAt) / 1000)} s; the core holds ${Math.round(core.residentMegabytes())} MB`,
      );
    }
    await connection.post({ steps: Array.from({ length: MAX_STEPS_PER_BATCH }, () => steps.next().value) });
  }
  connection.close();
}

try {
  await Promise.all(Array.from({ length: CONNECTIONS }, fill));
  await core.expectSteps(sent);
} finally {
  await core.stop();
}
