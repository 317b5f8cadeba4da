// Whether a team's screens take at most twice as long as the whole fleet's, with a million entries in the ledger.
// Usage: npm run bench:teams [-- FOLDER]. A folder is kept, and a store that is full is used as it is.
// With CHECKSIX_DATABASE_URL and CHECKSIX_SECRET set too, the store is in that database.
import { cpus, loadavg } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inBatchesOf } from "@/lib/base/lists";
import { MAX_STEPS_PER_BATCH } from "@/lib/pipeline/read-steps.worker";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { median } from "./steps/load";
import { endlessSteps, POLICY } from "./steps/workload";

const ENTRIES = 1_000_000;
const [AGENTS, AGENTS_PER_TEAM] = [40, 5];
const DECISIONS_PER_FLAG = 25;
const BATCHES_AT_ONCE = 5;
const ROUNDS = 9;
const TARGET = 2;

const SCREENS =
  `/ /?range=90d /halts /agents /runs /runs?outcome=flag /runs?state=halted /runs?id=agent /reviews /findings
  /peers /invariants /calibration /policy /drills /alerts /ledger /ledger?outcome=flag /ledger?text=nowhere`.split(
    /\s+/,
  );

/** Five agents of the forty; 35 of them; and five that stopped work after the first tenth of the ledger. */
const READERS = { team: "team-1", most: "busy", idle: "team-0" };

type Steps = ReturnType<typeof endlessSteps>;

/** Agents that work on the same orders race, which is slow to record. Only these two, of different teams, do. */
const [RIVAL, OTHER_RIVAL] = [9, 10];

async function fill(admin: Api): Promise<void> {
  await admin.ok("PUT", "/v1/policy", { ...POLICY, checks: { "allow-list": "flag" } });
  const agents = [];
  for (let number = 0; number < AGENTS; number++) {
    const team = `team-${Math.floor(number / AGENTS_PER_TEAM)}`;
    const isIdle = team === READERS.idle;
    const api = await admin.addAgent(`agent-${number}`, undefined, isIdle ? [team] : [team, READERS.most]);
    const firstRun = (number === OTHER_RIVAL ? RIVAL : number) * ENTRIES;
    agents.push({ api, isIdle, steps: endlessSteps(api.name, undefined, firstRun) });
  }
  let decisions = 0;
  function next(steps: Steps) {
    const step = steps.next().value;
    const isFlagged = step.stage === "decide" && ++decisions % DECISIONS_PER_FLAG === 0;
    return isFlagged ? { ...step, tool: `unlisted-${decisions}` } : step;
  }
  const batchOf = (steps: Steps) => Array.from({ length: MAX_STEPS_PER_BATCH }, () => next(steps));
  for (let size = 0; size < ENTRIES; size = (await admin.call("GET /v1/status")).seq) {
    const working = agents.filter(({ isIdle }) => !isIdle || size < ENTRIES / 10);
    for (const some of inBatchesOf(BATCHES_AT_ONCE, working))
      await Promise.all(some.map(({ api, steps }) => api.ok("POST", "/v1/steps", { steps: batchOf(steps) })));
  }
}

/** The readers take turns, so that a busy moment slows them alike. The first round warms up. */
async function timeScreen(path: string, readers: Api[]): Promise<number[]> {
  const times = readers.map((): number[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, reader] of readers.entries()) {
      const startedAt = performance.now();
      await reader.ok("GET", path);
      if (round > 0) times[index]?.push(performance.now() - startedAt);
    }
  }
  return times.map(median);
}

const folder = process.argv[2] && resolve(process.argv[2]);
const scratch = folder ? undefined : await createScratchStore();
const { CHECKSIX_DATABASE_URL = "", CHECKSIX_SECRET = "" } = process.env;
const env = scratch?.env ?? { CHECKSIX_DATA: folder ?? "", CHECKSIX_DATABASE_URL, CHECKSIX_SECRET };
const token = (await runCli(["token", "create", "bench", "--role", "admin"], env)).stdout.trim();
const server = await spawnServer(env, { dashboard: true });
try {
  const admin = new Api(server.url, token);
  if ((await admin.call("GET /v1/status")).seq < ENTRIES) await fill(admin);
  while (!String(await admin.ok("GET", "/metrics")).includes("checksix_rollup_lag_entries 0\n")) await sleep(1000);
  const limited = [];
  for (const [name, tag] of Object.entries(READERS))
    limited.push(await admin.addPerson(name, "admin", { tags: [tag] }));
  console.log(`${(await admin.call("GET /v1/status")).seq} entries, ${cpus().length} cores (${cpus()[0]?.model})`);

  const rows = [];
  for (const path of SCREENS) {
    const [fleetMs = 0, ...times] = await timeScreen(path, [admin, ...limited]);
    rows.push({ path, fleetMs: Math.round(fleetMs), ratios: times.map((ms) => Number((ms / fleetMs).toFixed(2))) });
  }
  const names = Object.keys(READERS);
  console.table(
    rows.map(({ ratios, ...row }) => ({ ...row, ...Object.fromEntries(names.map((name, at) => [name, ratios[at]])) })),
  );
  const worst = Math.max(...rows.flatMap(({ ratios }) => ratios));
  console.log(
    `At worst ${worst}× the fleet's time, against a target of ${TARGET}×. Load average: ${loadavg()[0]?.toFixed(1)}`,
  );
  process.exitCode = worst <= TARGET ? 0 : 1;
} finally {
  await server.stop();
  await scratch?.remove();
}
