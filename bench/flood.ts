// Whether the kill switch waits for anything: fleet halts while the largest legal bodies pour in and an export runs.
// Usage: npm run bench:flood -- [--postgresql] [--rounds 12] [--instances 1000] [--only "proxy|hook"]
import { execFile, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { KINDS } from "./flood/bodies";
import type { FloodOrder, FloodReport } from "./flood/senders";
import { ListeningFleet } from "./halt/listening-fleet";
import { poster } from "./halt/post";

const MUST = { toldMs: 150, gapMs: 2500, idleMb: 350, peakMb: 1500 };
const AGENTS = 20;
const [SETTLE_MS, BETWEEN_HALTS_MS, NEIGHBOUR_PAUSE_MS, MEMORY_PAUSE_MS] = [3000, 2700, 50, 250];

const { values: options } = parseArgs({
  options: {
    postgresql: { type: "boolean" },
    rounds: { type: "string", default: "12" },
    instances: { type: "string", default: "1000" },
    only: { type: "string", default: "" },
  },
});

/** Takes samples, with a pause after each, until the function that it returns is called. */
function sample<Value>(take: () => Promise<Value>, pauseMs: number): () => Promise<Value[]> {
  let isWanted = true;
  const taking = (async () => {
    const values: Value[] = [];
    for (; isWanted; await sleep(pauseMs)) values.push(await take());
    return values;
  })();
  return () => {
    isWanted = false;
    return taking;
  };
}

/** Workers are threads, so they are in it. */
const residentMb = async (pid?: number): Promise<number> =>
  Number((await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout) / 1024;

function neighbourOf(port: number, key: string) {
  const post = poster(port, 1);
  return async () => {
    const [id, startMs] = [randomUUID(), performance.now()];
    const answered = post(key, "/v1/steps", { id, run: id, stage: "observe", content: "Where is my parcel?" });
    const isRefused = await answered.then(() => false).catch(() => true);
    return { isRefused, ms: performance.now() - startMs };
  };
}

async function timeHalt(admin: Api, fleet: ListeningFleet): Promise<number> {
  const [told, requestedAtMs] = [fleet.nextHalt(), performance.now()];
  const [toldAtMs, { id }] = await Promise.all([told, admin.halt()]);
  await admin.release(id);
  return toldAtMs - requestedAtMs;
}

const quantile = (values: number[], share: number): number =>
  Math.round(values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? 0);

function print(label: string, figures: string, isMet: boolean): void {
  console.log(`  ${label.padEnd(24)}${figures}${isMet ? "" : "  MISSED"}`);
  if (!isMet) process.exitCode = 1;
}

const store = await createScratchStore(options.postgresql ? "postgresql" : "sqlite");
const server = await spawnServer(store.env);
const fleet = new ListeningFleet(server.port);
try {
  const token = await runCli(["token", "create", "bench", "--role", "admin"], store.env);
  const admin = new Api(server.url, token.stdout.trim());
  const keyOf = async (name: string) => (await admin.addAgent(name)).key;
  const viewerToken = (await admin.addPerson("viewer", "viewer")).secret ?? "";
  const order: FloodOrder = { port: server.port, keys: {}, viewerToken };
  for (const kind of Object.keys(KINDS)) if (new RegExp(options.only).test(kind)) order.keys[kind] = await keyOf(kind);
  const senders = fork(new URL("flood/senders.ts", import.meta.url), [JSON.stringify(order)]);
  const [modelUrl] = await once(senders, "message");
  await admin.ok("PUT", "/v1/upstreams/openai", { baseUrl: modelUrl, key: "a-key-to-search-for" });
  const neighbour = neighbourOf(server.port, await keyOf("neighbour"));
  const fleetKeys = await Promise.all(Array.from({ length: AGENTS }, (_, n) => keyOf(`agent-${n}`)));
  await fleet.connect(fleetKeys, Number(options.instances));
  await sleep(SETTLE_MS);
  const idleMb = Math.round(await residentMb(server.child.pid));

  senders.send("start");
  const memory = sample(() => residentMb(server.child.pid), MEMORY_PAUSE_MS);
  const neighbourSteps = sample(neighbour, NEIGHBOUR_PAUSE_MS);
  const told: number[] = [];
  while (told.length < Number(options.rounds))
    told.push(await sleep(BETWEEN_HALTS_MS).then(() => timeHalt(admin, fleet)));
  const gapMs = Math.round(fleet.longestHeartbeatGapMs);
  const [peakMb, steps] = [quantile(await memory(), 1), await neighbourSteps()];
  senders.send("stop");
  const report: FloodReport = (await once(senders, "message"))[0];

  const [refused, times] = [steps.filter(({ isRefused }) => isRefused).length, steps.map(({ ms }) => ms)];
  const [median, worst] = [quantile(told, 0.5), quantile(told, 1)];
  console.log(
    `${options.postgresql ? "PostgreSQL" : "SQLite"}, Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`,
  );
  print(
    `${fleet.size} instances told`,
    `${median} ms median, ${worst} ms worst (${told.map(Math.round).join(", ")}; at most ${MUST.toldMs})`,
    worst <= MUST.toldMs,
  );
  print("between heartbeats", `${gapMs} ms at the longest (at most ${MUST.gapMs})`, gapMs <= MUST.gapMs);
  print(
    "a neighbour's steps",
    `${refused} of ${steps.length} refused; ${quantile(times, 0.5)} ms median, ${quantile(times, 0.99)} ms p99, ${quantile(times, 1)} ms worst`,
    refused === 0,
  );
  print(
    "the core's memory",
    `${idleMb} MB idle, ${peakMb} MB at the peak (at most ${MUST.idleMb} and ${MUST.peakMb})`,
    idleMb <= MUST.idleMb && peakMb <= MUST.peakMb,
  );
  console.log("The flood's answers:");
  for (const [kind, counts] of Object.entries(report)) {
    const answers = Object.entries(counts).map(([status, count]) => `${count} × ${status}`);
    print(kind, answers.join(", ") || "none yet", true);
  }
} finally {
  fleet.close();
  await server.stop("SIGKILL");
  await store.remove();
}
