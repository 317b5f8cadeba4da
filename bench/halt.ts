// How fast a halt reaches every connected instance while the core is saturated with steps.
// Usage: npm run bench:halt -- [--postgresql] [--rounds 5] [--instances 1000,5000]
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { ListeningFleet } from "./halt/listening-fleet";
import type { LoadOrder, LoadReport } from "./halt/step-load";

const AGENTS = 20;
const LOAD_BEFORE_HALT_MS = 2000;
const targetMsFor = (instances: number): number => (instances <= 1000 ? 100 : 500);

const { values: options } = parseArgs({
  options: {
    postgresql: { type: "boolean" },
    rounds: { type: "string", default: "5" },
    instances: { type: "string", default: "1000,5000" },
  },
});

function startLoad(order: LoadOrder) {
  const child = fork(new URL("halt/step-load.ts", import.meta.url), [JSON.stringify(order)]);
  const next = async () => (await once(child, "message"))[0] as LoadReport;
  const ask = (message: "report" | "stop") => {
    child.send(message);
    return next();
  };
  return { started: next(), ask };
}

async function runRound(admin: Api, fleet: ListeningFleet, order: LoadOrder) {
  const load = startLoad(order);
  await load.started;
  await sleep(LOAD_BEFORE_HALT_MS);
  const before = await load.ask("report");
  const told = fleet.nextHalt();
  const requestedAtMs = performance.now();
  const { id, seq } = await admin.halt();
  const allToldMs = (await told) - requestedAtMs;
  await fleet.acknowledge(id);
  const receiptMs = performance.now() - requestedAtMs;
  const after = await load.ask("stop");
  const { instances } = await admin.call("GET /v1/halts/{id}", { params: { id } });
  await admin.release(id);
  if (before.lastPermitSeq === 0 || after.refused === 0) throw new Error("The load did not span the halt.");
  if (instances.filter(({ state }) => state === "stopped").length !== fleet.size)
    throw new Error("The receipt is incomplete.");
  return { allToldMs, receiptMs, stepsPerSecond: before.stepsPerSecond, permitAfterHalt: after.lastPermitSeq > seq };
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

async function measure(size: number): Promise<boolean> {
  const store = await createScratchStore(options.postgresql ? "postgresql" : "sqlite");
  const server = await spawnServer(store.env);
  const fleet = new ListeningFleet(server.port);
  try {
    const admin = new Api(
      server.url,
      (await runCli(["token", "create", "bench", "--role", "admin"], store.env)).stdout.trim(),
    );
    const keys: string[] = [];
    for (let n = 0; n < AGENTS; n++) keys.push((await admin.addAgent(`agent-${n}`)).key);
    await fleet.connect(keys, size);
    const rounds = [];
    for (let round = 0; round < Number(options.rounds); round++)
      rounds.push(await runRound(admin, fleet, { port: server.port, keys }));
    const told = rounds.map(({ allToldMs }) => Math.round(allToldMs));
    const permitAfterHalt = rounds.some((round) => round.permitAfterHalt);
    const met = Math.max(...told) <= targetMsFor(size) && !permitAfterHalt;
    console.log(
      `${size} instances, under ${Math.round(median(rounds.map((round) => round.stepsPerSecond)))} steps/s: ${met ? "met" : "MISSED"}`,
    );
    console.log(
      `  all told after      ${median(told)} ms median, ${Math.max(...told)} ms worst (${told.join(", ")}; target ${targetMsFor(size)} ms)`,
    );
    console.log(`  all acknowledged    ${Math.round(median(rounds.map((round) => round.receiptMs)))} ms median`);
    console.log(`  permits after halt  ${permitAfterHalt ? "SOME" : "none"}`);
    return met;
  } finally {
    fleet.close();
    await server.stop();
    await store.remove();
  }
}

console.log(
  `${options.postgresql ? "PostgreSQL" : "SQLite"}, Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`,
);
for (const size of options.instances.split(",").map(Number)) if (!(await measure(size))) process.exitCode = 1;
