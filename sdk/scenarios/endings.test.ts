// Each program is small and whole, since what matters is how the process itself ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";

const here = (path: string) => join(import.meta.dirname, path);
const { version } = JSON.parse(readFileSync(here("../typescript/package.json"), "utf8"));
const pythonVersion = /^version = "(.*)"/m.exec(readFileSync(here("../python/pyproject.toml"), "utf8"))[1];

const node = (before = "", after = "") => [
  process.execPath,
  "--input-type=module",
  "-e",
  `import { Checksix } from ${JSON.stringify(here("../typescript/dist/index.js"))};
  const timer = setTimeout(() => {}, 120_000);
  ${before}
  const client = new Checksix({ labels: { role: "a&b ü" } });
  ${after}
  await client.ready();
  await client.run().decide("refund", {});
  console.log("ready");`,
];

const python = (before = "", after = "") => [
  "python3",
  "-uc",
  `import os, signal, sys, time
from checksix import Checksix
${before}
client = Checksix(labels={"role": "a&b ü"})
${after}
client.ready()
client.run().decide("refund", {})
print("ready")
for _ in range(1200): time.sleep(0.1)`,
];

async function start([file, ...args]: string[], more = {}) {
  const server = await testServer();
  const { key } = await server.admin.addAgent("billing");
  const env = { ...process.env, PYTHONPATH: here("../python"), CHECKSIX_URL: server.url, CHECKSIX_KEY: key, ...more };
  const child = spawn(file, args, { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const program = {
    ...server,
    child,
    output: "",
    ended: once(child, "close").then(([code, signal]) => signal ?? code),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (program.output += text));
  return program;
}

const ALONE_RERAISES = `process.on("SIGTERM", function last() {
  if (process.listenerCount("SIGTERM") > 1) return;
  console.log("mine");
  process.off("SIGTERM", last).kill(process.pid, "SIGTERM");
});`;
const CHAINS = `
def mine(*args):
    if callable(earlier): earlier(*args)
    print("mine")
    sys.exit(3)
earlier = signal.signal(signal.SIGTERM, mine)`;

test.each([
  ["Node with no handler", node(), "SIGTERM", ""],
  ["Node with an earlier handler that exits", node(`process.on("SIGTERM", () => process.exit(3));`), 3, ""],
  [
    "Node with a later handler that drains",
    node("", `process.once("SIGTERM", () => setTimeout(() => (console.log("mine"), clearTimeout(timer)), 200));`),
    0,
    "mine\n",
  ],
  ["Node with a handler that raises it again if it is alone", node("", ALONE_RERAISES), "SIGTERM", "mine\n"],
  ["Python with no handler", python(), "SIGTERM", ""],
  ["Python with an earlier handler", python(CHAINS), 3, "mine\n"],
  ["Python with a later handler that calls the one before", python("", CHAINS), 3, "mine\n"],
  [
    "Python after a forked child was terminated",
    python("", "if (pid := os.fork()) == 0: os.kill(os.getpid(), 15), time.sleep(9)\nassert os.wait()[1] == 15"),
    "SIGTERM",
    "",
  ],
])("%s ends by SIGTERM as it would have, and says goodbye", async (_, command, ending, printed) => {
  const program = await start(command, { PYTHONWARNINGS: "ignore" });
  await expect.poll(() => program.output).toBe("ready\n");
  program.child.kill("SIGTERM");
  expect([await program.ended, program.output]).toEqual([ending, `ready\n${printed}`]);
  expect(await program.entries("instance.retired")).toMatchObject([{ leaf: { facts: { by: "goodbye" } } }]);
  const { id } = await program.admin.halt();
  expect(await program.admin.ok("GET", `/v1/halts/${id}`)).toMatchObject({ instances: [], retired: [] });
});

test.each([
  ["Node", node(), version],
  ["Python", python(), pythonVersion],
])("%s carries labels to readiness, the receipt and the page", async (_, command, version) => {
  const env = { KUBERNETES_SERVICE_HOST: "cluster", POD_NAMESPACE: "prod", CHECKSIX_LABELS: "team=money, role=lost" };
  const program = await start(command, env);
  const { admin, child, clock, core } = program;
  await expect.poll(() => program.output).toBe("ready\n");
  child.kill("SIGKILL");
  const [host, pid] = [hostname(), String(child.pid)];
  const labels = { host, pid, version, pod: host, namespace: "prod", team: "money", role: "a&b ü" };
  await expect.poll(() => admin.ok("GET", "/v1/status")).toMatchObject({ readiness: { unready: [{ labels }] } });
  const { id } = await admin.halt();
  expect((await admin.ok("GET", `/v1/halts/${id}`)).instances).toMatchObject([{ state: "silent", labels }]);
  clock.offsetMs += 11_000;
  const page = async () => (await core.db.alert.findFirst({ where: { kind: "instance_not_stopped" } }))?.summary;
  await expect
    .poll(page)
    .toContain(`(namespace=prod pod=${host} host=${host} pid=${pid} version=${version} team=money`);
});

test.each([
  ["Node", node()],
  ["Python", python()],
])("%s names a label that is wrong", async (_, command) => {
  const program = await start(command, { CHECKSIX_LABELS: "my team=money" });
  expect([await program.ended, program.output]).toEqual([1, expect.stringMatching(/my team. is no name for a label/)]);
});
