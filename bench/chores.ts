// What exports, backups and erasures cost a core that must also halt. It reads /proc, so it needs Linux.
// Usage: npm run bench:chores -- [--postgresql]
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import { openStoreWithoutSecret } from "@/lib/ledger/store";
import { Api, type TestAgent } from "@/lib/testing/api";
import { createScratchStore, type ScratchStore, TEST_POSTGRES } from "@/lib/testing/databases";
import { runCli, spawnServer, startNode } from "@/lib/testing/processes";
import { findPostgres, startPostgres } from "@/scripts/testing/postgres";

const RUNS = { large: { steps: 132, bytes: 4_000_000 }, long: { steps: 10_000, bytes: 500 } };
const BYTES_PER_FILL = 4_000_000;
const HELD_STEPS = 12;
const STOPWATCH = join(import.meta.dirname, "chores", "stopwatch.cjs");

const { values: options } = parseArgs({ options: { postgresql: { type: "boolean" } } });

/** Repeats one real step, since scanning them all would take minutes. */
async function fill(location: ScratchStore, agent: TestAgent, run: keyof typeof RUNS): Promise<void> {
  const [{ seq }, { steps, bytes }] = [await agent.decide("look", { run }), RUNS[run]];
  const store = await openStoreWithoutSecret(location);
  const { leaf } = await store.db.entry.findUniqueOrThrow({ where: { seq } });
  const { v, at, seq: _, contentDigest, ...entry } = expectKind(parseLeaf(leaf), "step");
  for (let count = 0; count < steps; ) {
    await store.writer.write((tx) => {
      for (const end = Math.min(steps, count + BYTES_PER_FILL / bytes); count < end; count++) {
        const content = { step: { args: randomBytes((bytes * 3) / 4).toString("base64") } };
        tx.append({ ...entry, step: `step-${count}` }, { content });
      }
    });
  }
  await store.close();
}

/** In a process of its own, so that reading does not slow the clock that times the halts. */
async function download({ url, secret }: Api, path: string): Promise<void> {
  const code = `require("http").get(process.argv[1], { headers: { authorization: process.env.AUTHORIZATION } },
    (response) => response.statusCode === 200 ? response.resume() : process.exit(1))`;
  const { exited } = startNode(["-e", code, url + path], { AUTHORIZATION: `Bearer ${secret}` });
  if ((await exited) !== 0) throw new Error(`${path} failed.`);
}

async function command(store: ScratchStore, ...args: string[]): Promise<void> {
  const { code, stderr } = await runCli(args, store.env);
  if (code !== 0) throw new Error(stderr);
}

async function longestOf(request: () => Promise<unknown>, over: AbortSignal): Promise<number> {
  let longest = 0;
  while (!over.aborted) {
    const startedAt = performance.now();
    await request().catch((error) => console.error(String(error)));
    longest = Math.max(longest, performance.now() - startedAt);
    await sleep(5);
  }
  return Math.round(longest);
}

const memoryMb = (pid: number | undefined, field: "VmRSS" | "VmHWM"): number =>
  Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024);

/** Each on a fresh core, so that the peak of memory is its own. */
async function measure(store: ScratchStore, token: string, name: string, chore: (admin: Api) => Promise<unknown>) {
  const server = await spawnServer({ ...store.env, NODE_OPTIONS: `--require ${STOPWATCH}` });
  try {
    const [admin, over] = [new Api(server.url, token), new AbortController()];
    const ping = () => admin.ok("GET", "/livez");
    const halts: string[] = [];
    // Every other write is a release, which keeps the number of halts in force at one.
    const haltOrRelease = async () => {
      const id = halts.pop();
      if (id) await admin.release(id);
      else halts.push((await admin.halt({ kind: "agent", agent: "idle" })).id);
    };
    for (let round = 0; round < 20; round++) await Promise.all([ping(), haltOrRelease()]);
    const [before, startedAt] = [memoryMb(server.child.pid, "VmRSS"), performance.now()];
    server.child.kill("SIGUSR2");
    const waits = Promise.all([longestOf(ping, over.signal), longestOf(haltOrRelease, over.signal)]);
    await chore(admin).finally(() => over.abort());
    const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
    const [pingMs, haltMs] = await waits;
    if (halts.length > 0) await haltOrRelease();
    const memory = `${before} → ${memoryMb(server.child.pid, "VmHWM")} MB`;
    await server.stop();
    const turnMs = /longest turn (\d+)/.exec(server.output.stdout)?.[1];
    console.log(
      `${name.padEnd(25)} ${seconds} s; longest turn ${turnMs} ms, ping ${pingMs} ms, halt ${haltMs} ms; memory ${memory}`,
    );
  } finally {
    await server.stop();
  }
}

async function measureAll(store: ScratchStore): Promise<void> {
  const server = await spawnServer(store.env);
  const token = (await runCli(["token", "create", "bench", "--role", "admin"], store.env)).stdout.trim();
  const admin = new Api(server.url, token);
  await admin.addAgent("idle");
  const ada = await admin.addAgent("ada", { tools: { look: {}, mail: { approval: "person" } } });
  const holds: (string | undefined)[] = [];
  const args = { rows: Array.from({ length: 20_000 }, (_, id) => ({ id, to: "Zed".padEnd(180) })) };
  while (holds.length < HELD_STEPS)
    holds.push((await ada.decide("mail", { run: `held-${holds.length}`, args })).review);
  for (const run of ["large", "long"] as const) await fill(store, ada, run);
  await ada.ok("POST", "/v1/peer-actions", { id: "1", run: "long", peer: "eve", point: "tool", anticipates: "look" });
  // Lets the charts catch up.
  await sleep(2000);
  await server.stop();

  const erase = (run: string) => (admin: Api) =>
    admin.ok("POST", `/v1/agents/ada/runs/${run}/erase`, { reason: "Asked" });
  const chores: Record<string, (admin: Api) => Promise<unknown>> = {
    nothing: () => sleep(3000),
    "export all": (admin) => download(admin, "/v1/ledger/export"),
    "export 132 × 4 MB as CSV": (admin) => download(admin, "/v1/ledger/export?format=csv&run=large"),
    "export 10,000 as CSV": (admin) => download(admin, "/v1/ledger/export?format=csv&run=long"),
    "search all for text": (admin) => download(admin, "/v1/ledger/export?text=no-such-text"),
    "read and approve a hold": async (admin) => {
      for (const path of ["", "/fields"]) await download(admin, `/v1/reviews/${holds[0]}${path}`);
      await admin.ok("POST", `/v1/reviews/${holds[0]}/decision`, { decision: "approve" });
    },
    "back up and verify": () => command(store, "backup", join(store.dataFolder, "backup.db")),
    ...(!store.secret && { "rotate the secret": () => command(store, "secret", "rotate") }),
    "erase 10,000": erase("long"),
    "erase 132 × 4 MB": erase("large"),
  };
  for (const [name, chore] of Object.entries(chores)) await measure(store, token, name, chore);
}

const programs = options.postgresql ? findPostgres() : undefined;
if (options.postgresql && !programs) throw new Error("PostgreSQL is not installed.");
const postgres = programs && (await startPostgres(programs, { sync: true }));
if (postgres) process.env[TEST_POSTGRES] = postgres.url;
const store = await createScratchStore(postgres ? "postgresql" : "sqlite");
await measureAll(store).finally(async () => {
  await store.remove();
  if (postgres) postgres.remove();
});
