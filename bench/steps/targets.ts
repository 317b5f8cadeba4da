import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@/lib/base/db/connect";
import { whereKind } from "@/lib/ledger/kinds";
import { Api } from "@/lib/testing/api";
import type { ScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer, startNode } from "@/lib/testing/processes";
import { freePort } from "@/scripts/testing/postgres";
import type { Target } from "./load";
import { PEER_OUTPUT, POLICY } from "./workload";

export type RunningTarget = Target & { stop(): Promise<unknown> };

export async function startChecksix(name: string, store: Omit<ScratchStore, "remove">, { dashboard = false } = {}) {
  const server = await spawnServer(store.env, { dashboard });
  const admin = new Api(
    server.url,
    (await runCli(["token", "create", `bench-${Date.now()}`, "--role", "admin"], store.env)).stdout.trim(),
  );
  const agent = await admin.addAgent(`bench-${Date.now()}`, POLICY);
  // With no other agent's output to look for, observations would skip that search.
  await (await admin.addAgent(`peer-${Date.now()}`)).step({ stage: "respond", content: PEER_OUTPUT });
  const { seq: sizeBefore } = await admin.call("GET /v1/status");
  return {
    name,
    port: server.port,
    path: "/v1/steps",
    key: agent.key,
    bodyOf: (step: object) => step,
    allowed: /"outcome":"(proceed|flag)"/,
    admin,
    agent,
    residentMegabytes: () =>
      Number(execFileSync("ps", ["-o", "rss=", "-p", String(server.child.pid)], { encoding: "utf8" })) / 1024,
    /** The ledger must hold exactly the steps that were answered. */
    async expectSteps(answered: number): Promise<void> {
      const db = await connect(store, "read");
      assert.equal(
        await db.entry
          .count({ where: { seq: { gt: sizeBefore }, ...whereKind("step") } })
          .finally(() => db.$disconnect()),
        answered,
      );
    },
    stop: () => server.stop(),
  };
}

export type Checksix = Awaited<ReturnType<typeof startChecksix>>;

async function waitForPort(port: number): Promise<void> {
  for (let attempt = 0; attempt < 200; attempt++) {
    if (await fetch(`http://127.0.0.1:${port}/health`, { method: "POST", body: "{}" }).catch(() => undefined)) return;
    await sleep(50);
  }
  throw new Error(`Nothing came to listen on port ${port}.`);
}

/** It checks nothing. It appends each step to a file, and syncs those that wait together. */
const SYNCED_ECHO = `import { open } from "node:fs/promises";
import { createServer } from "node:http";
const file = await open(process.argv[2], "a");
let [waiting, isBusy] = [[], false];
async function commit() {
  for (isBusy = true; waiting.length > 0; ) {
    const group = waiting.splice(0);
    await file.write(group.map(({ text }) => text).join("\\n"));
    await file.datasync();
    for (const { text, response } of group) response.end(JSON.stringify({ id: JSON.parse(text).id }));
  }
  isBusy = false;
}
createServer((request, response) => {
  let text = "";
  request.on("data", (part) => (text += part)).on("end", () => waiting.push({ text, response }) && !isBusy && commit());
}).listen(process.argv[1], "127.0.0.1")`;

/** The most that Node and this disk can do for a server that loses nothing that it has answered. */
export async function startEcho(): Promise<RunningTarget> {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), "checksix-echo-"))];
  const { child } = startNode(["--input-type=module", "-e", SYNCED_ECHO, String(port), join(folder, "steps")]);
  await waitForPort(port);
  async function stop() {
    child.kill();
    rmSync(folder, { recursive: true, force: true });
  }
  return { name: "A synced echo", port, path: "/", key: "none", bodyOf: (step) => step, allowed: /"id"/, stop };
}

/** An allow-list, two bounds and three patterns: far less than Checksix checks, and with no state. */
const REGO = String.raw`package steps
default allow := false
text := json.marshal(object.filter(input, ["content", "args", "output"]))
suspect if regex.match(${"`"}(?i)ignore (all )?previous instructions${"`"}, text)
suspect if regex.match(${"`"}\b\d{3}-\d{2}-\d{4}\b${"`"}, text)
suspect if regex.match(${"`"}sk-[A-Za-z0-9]{20,}${"`"}, text)
permitted if input.stage != "decide"
permitted if { input.tool in {"find_order", "update_order"}; input.args.quantity <= 100; input.estimate.usd <= 5 }
allow if { permitted; not suspect }
`;

/** With its decision log going to a file, which it does not sync. Nothing, if `opa` is not on the PATH. */
export async function startOpa(): Promise<RunningTarget | undefined> {
  if (spawnSync("opa", ["help"]).error) return undefined;
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), "checksix-opa-"))];
  writeFileSync(join(folder, "steps.rego"), REGO);
  const log = openSync(join(folder, "decisions.log"), "a");
  const flags = [
    "--addr",
    `127.0.0.1:${port}`,
    "--skip-version-check",
    "--log-level",
    "error",
    "--set",
    "decision_logs.console=true",
  ];
  const child = spawn("opa", ["run", "--server", ...flags, join(folder, "steps.rego")], {
    stdio: ["ignore", log, log],
  });
  await waitForPort(port);
  async function stop() {
    child.kill();
    rmSync(folder, { recursive: true, force: true });
  }
  return {
    name: "OPA with its log",
    port,
    path: "/v1/data/steps/allow",
    key: "none",
    bodyOf: (input) => ({ input }),
    allowed: /"result":true/,
    stop,
  };
}
