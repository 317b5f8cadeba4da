// Whether cost follows the work: the core's processor time at the usual size of a deployment, and at ten times it.
// Usage: npm run bench:cliffs -- [--postgresql] [DIMENSION…]
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { SECOND_MS } from "@/lib/base/time";
import { BRIEF_STATUS } from "@/lib/features/kill-switch/halts/answers";
import type { Scope } from "@/lib/rules/scope";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import type { Order } from "./cliffs/core";
import { DIMENSIONS, firstStepOf, sendAll } from "./cliffs/dimensions";
import { ListeningFleet } from "./halt/listening-fleet";
import { endlessSteps, POLICY } from "./steps/workload";

const WARM_UP = { steps: 1500, halts: 30 };
const ROUNDS = 3;
const SETTLE_MS = 2000;
const COLUMNS = ["step", "uncached", "run halt", "fleet halt", "new agent", "status", "idle second"];

const { values: options, positionals } = parseArgs({
  options: { postgresql: { type: "boolean" } },
  allowPositionals: true,
});

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

async function startCore(env: object) {
  const child = fork(new URL("cliffs/core.ts", import.meta.url), {
    env: { ...process.env, ...env, CHECKSIX_LOG_LEVEL: "error" },
  });
  const exited = once(child, "exit");
  const next = async () =>
    (await Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error("The core ended.")))]))[0];
  const { url, token } = await next();
  function usedMs(order: Order = "time"): Promise<number> {
    child.send(order);
    return next();
  }
  /** For each time that the work is done, in the median round. */
  async function costOf(times: number, work: () => Promise<unknown>, first?: Order): Promise<number> {
    const rounds: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const before = await usedMs(first);
      for (let done = 0; done < times; done++) await work();
      rounds.push(((await usedMs()) - before) / times);
    }
    return median(rounds);
  }
  const stop = () => (child.connected && child.send("stop" satisfies Order) ? exited : undefined);
  return { admin: new Api(url, token), port: Number(new URL(url).port), costOf, stop };
}

async function measure(name: string, size: number): Promise<number[]> {
  const store = await createScratchStore(options.postgresql ? "postgresql" : "sqlite");
  const { admin, port, costOf, stop } = await startCore(store.env);
  const fleet = new ListeningFleet(port);
  try {
    await admin.ok("PUT", "/v1/policy", POLICY);
    const agent = await admin.addAgent("measured");
    const haltAndRelease = async (scope: Scope) => admin.release((await admin.halt(scope)).id);
    const haltRun = () => haltAndRelease({ kind: "run", agent: agent.name, run: "to halt" });
    const short = endlessSteps("short");
    // Otherwise the larger size would gain from the code that its setting up has compiled.
    await sendAll(agent, [firstStepOf("to halt"), ...Array.from({ length: WARM_UP.steps }, () => short.next().value)]);
    for (let done = 0; done < WARM_UP.halts; done++) await haltRun();

    const runs = (await DIMENSIONS[name]?.grow({ admin, agent, fleet }, size)) ?? [short];
    await sleep(SETTLE_MS);
    let turn = 0;
    async function step() {
      const { outcome, message } = await agent.step(runs[turn++ % runs.length]?.next().value ?? {});
      if (outcome !== "proceed" && outcome !== "flag") throw new Error(`A step was answered ${outcome}: ${message}`);
    }
    const run = runs[0] === short ? "to halt" : "long-0-0";
    return [
      await costOf(200, step),
      await costOf(1, () => agent.step({ run, stage: "orient", content: "Where was I?" }), "forget"),
      await costOf(10, haltRun),
      await costOf(2, () => haltAndRelease({ kind: "fleet" })),
      await costOf(5, async () => (await admin.addAgent(`new-${turn++}`)).observe("Hello.")),
      await costOf(10, () => admin.call("GET /v1/status", { query: BRIEF_STATUS })),
      await costOf(1, () => sleep(SECOND_MS)),
    ];
  } finally {
    fleet.close();
    await stop();
    await store.remove();
  }
}

const row = (label: string, cells: string[]) =>
  console.log(label.padEnd(18) + cells.map((cell) => cell.padStart(12)).join(""));

const unknown = positionals.find((name) => !(name in DIMENSIONS));
if (unknown) throw new Error(`There is no dimension "${unknown}". Choose from: ${Object.keys(DIMENSIONS).join(", ")}.`);
console.log(
  `${options.postgresql ? "PostgreSQL" : "SQLite"}, Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`,
);
console.log("Milliseconds of the core's processor time. A halt includes its release, and a new agent its first step.");
row("", COLUMNS);
for (const [name, { usual }] of Object.entries(DIMENSIONS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  for (const size of [usual, 10 * usual]) {
    const costs = await measure(name, size);
    row(
      `${name} ${size}`,
      costs.map((ms) => ms.toFixed(ms < 10 ? 2 : 0)),
    );
  }
}
