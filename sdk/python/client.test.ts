// What only the Python SDK does. What every SDK does is in sdk/scenarios.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { testServer } from "@/lib/testing/server";
import { startUpstream } from "@/lib/testing/ways-in/upstream";

const FOLDER = join(PACKAGE_ROOT, "sdk", "python");

const PRELUDE = `import asyncio
from checksix import *
checksix = Checksix(instance="py", patience=30)
checksix.ready()
`;

function python(code: string, env: Record<string, string>) {
  const settings = { ...process.env, PYTHONPATH: FOLDER, ...env };
  const child = spawn("python3", ["-u", "-W", "error", "-c", code], { env: settings });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (text) => (output.stdout += text));
  child.stderr.on("data", (text) => (output.stderr += text));
  const closed = once(child, "close");
  return {
    said: (text: string) => expect.poll(() => output.stdout + output.stderr).toContain(text),
    async lines() {
      const [code] = await closed;
      expect({ code, stderr: output.stderr }).toEqual({ code: 0, stderr: "" });
      return output.stdout.trim().split("\n");
    },
  };
}

async function setUp(policy?: object) {
  const server = await testServer();
  const { admin } = server;
  const env = { CHECKSIX_URL: server.url, CHECKSIX_KEY: (await admin.addAgent("ada", policy)).key };
  return { ...server, env, start: (code: string) => python(PRELUDE + code, env) };
}

test("the decorator reports arguments by name, with defaults, and `except Exception` swallows no halt", async () => {
  const { start, entries } = await setUp({ budget: { usd: 1.5 } });
  const agent = start(`
@tool(estimate={"usd": 1})
def pay(to, amount=5): print("paid", to)

@tool(estimate={"usd": 1})
async def wire(to, amount=5): print("wired", to)

async def main(call):
    async with checksix.async_run():
        try:
            for to in ("Bo", "Cy"):
                try: await call(to)
                except Exception: print("swallowed")
        except HaltedError as halt:
            print(halt.reason)

asyncio.run(main(lambda to: asyncio.to_thread(pay, to)))
asyncio.run(main(wire))`);
  expect(await agent.lines()).toEqual(["paid Bo", "budget_exhausted", "wired Bo", "budget_exhausted"]);
  const permits = (await entries("step")).filter(({ leaf }) => leaf.stage === "decide" && leaf.outcome === "proceed");
  expect(permits.map(({ content }) => content.step)).toMatchObject(
    ["pay", "wire"].map((tool) => ({ tool, args: { to: "Bo", amount: 5 } })),
  );
});

test("a halt cancels an async tool, and stays stopping until the job that it gave to an executor has ended", async () => {
  const { admin, core, url, store } = await testServer();
  const gate = join(store.dataFolder, "gate");
  writeFileSync(gate, "");
  const jobs = {
    "to-thread": "await asyncio.to_thread(block)",
    "default-executor": "await loop.run_in_executor(None, block)",
    "own-executor": "await asyncio.gather(*(loop.run_in_executor(pool, job) for job in (block, never)))",
    "process-pool": 'await loop.run_in_executor(ProcessPoolExecutor(1, get_context("spawn")), exec, BLOCK)',
    "given-up": "return await give_up_on(asyncio.to_thread(block))",
  };
  const program = (job: string) => `${PRELUDE}
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
BLOCK = "import os, time; print('started', flush=True)\\nwhile os.path.exists('${gate}'): time.sleep(0.02)"
pool, begun, over = ThreadPoolExecutor(1), threading.Event(), threading.Event()
block, never = lambda: (begun.set(), exec(BLOCK)), lambda: print("never")

async def give_up_on(work):
    task = asyncio.create_task(work)
    while not begun.is_set(): await asyncio.sleep(0.01)
    task.cancel()

@tool
async def stuck(loop):
    ${job}
    print("went on")

async def main():
    loop = asyncio.get_running_loop()
    loop.run_in_executor(None, over.wait)  # It is older than any tool, so no receipt waits for it.
    async with checksix.async_run() as run:
        try: await stuck(loop)
        except HaltedError: pass
        print("left the tool; loop altered:", "run_in_executor" in vars(loop))
        while not run.signal.stopped: await asyncio.sleep(0.01)
        await run.resumed()
    over.set()
asyncio.run(main())`;
  const agents = [];
  for (const [name, job] of Object.entries(jobs))
    agents.push(python(program(job), { CHECKSIX_URL: url, CHECKSIX_KEY: (await admin.addAgent(name)).key }));
  for (const agent of agents) await agent.said("started");
  await agents.at(-1).said("left the tool");
  const { id } = await admin.halt();
  const states = async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances.map(({ state }) => state);
  for (const agent of agents) await agent.said("left the tool");
  // Acknowledgements go before probes, so any that was due has come once this probe is answered.
  const probedAt = core.now();
  await admin.ok("POST", "/v1/probes");
  await expect.poll(() => core.db.instance.count({ where: { answeredAt: { gte: probedAt } } })).toBe(agents.length);
  expect(await states()).toEqual(agents.map(() => "stopping"));
  rmSync(gate);
  await expect.poll(states).toEqual(agents.map(() => "stopped"));
  await admin.release(id);
  for (const agent of agents)
    expect((await agent.lines()).sort()).toEqual(["left the tool; loop altered: False", "started"]);
});

test("closing says no goodbye while an async tool's job goes on", async () => {
  const { start, entries } = await setUp();
  const agent = start(`
import threading
begun, over = threading.Event(), threading.Event()
async def main():
    async with checksix, checksix.async_run() as run:
        call = asyncio.create_task(run.call("stuck", {}, lambda _: asyncio.to_thread(lambda: (begun.set(), over.wait()))))
        while not begun.is_set(): await asyncio.sleep(0.01)
        call.cancel()
        await asyncio.wait([call])
    over.set()
asyncio.run(main())`);
  await agent.lines();
  expect(await entries("instance.retired")).toEqual([]);
});

test("failures and awkward values are reported, leave no permit open, and the process says goodbye", async () => {
  const { start, entries, core, admin } = await setUp();
  const agent = start(`
import dataclasses, decimal
@dataclasses.dataclass
class Order:
    total: decimal.Decimal
    odds: float

def attempt(work):
    try:
        work()
    except Exception as error:
        print(type(error).__name__)

async def impatient():
    async with checksix.async_run() as run, asyncio.timeout(None) as limit:
        async def slow(_):
            limit.reschedule(0)
            await asyncio.sleep(600)
        await run.call("slow", {}, slow)

attempt(tool(lambda: print("unsupervised")))
with checksix.run() as run:
    attempt(lambda: run.call("divide", {"order": Order(decimal.Decimal("1.50"), float("nan"))}, lambda _: 1 / 0))
    attempt(lambda: run.call("lazy", {}, lambda _: (n for n in [1])))
attempt(lambda: asyncio.run(impatient()))`);
  expect(await agent.lines()).toEqual(["ChecksixError", "ZeroDivisionError", "TypeError", "TimeoutError"]);
  expect((await entries("step")).slice(0, 2).map(({ content }) => content)).toMatchObject([
    { step: { args: { order: { total: "1.50", odds: "nan" } } } },
    { step: { ok: false, error: { layer: "tool", message: "division by zero" } } },
  ]);
  expect(await core.db.permit.count()).toBe(0);
  expect((await admin.ok("GET", "/v1/instances")).instances).toEqual([]);
});

test("a model call that sends the run's headers to the proxy shares its run, permit and instance", async () => {
  const { start, admin, core, entries } = await setUp();
  const upstream = await startUpstream(() => ({ calls: [{ tool: "refund", args: { order: 7 } }] }));
  onTestFinished(upstream.close);
  await upstream.attach(admin);
  const agent = start(`
import json, os, urllib.request as web
with checksix.run(id="tâche 7") as run:
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Refund order 7."}]}).encode()
    headers = {"authorization": "Bearer " + os.environ["CHECKSIX_KEY"], "content-type": "application/json", **run.headers()}
    request = web.Request(os.environ["CHECKSIX_URL"] + "/proxy/openai/v1/chat/completions", body, headers)
    web.build_opener(web.ProxyHandler({})).open(request).close()
    print(run.call("refund", {"order": 7}, lambda _: "Refunded."))`);
  expect(await agent.lines()).toEqual(["Refunded."]);
  expect(await core.db.run.findMany()).toMatchObject([{ name: "tâche 7", cycles: 1 }]);
  expect(new Set((await entries("step")).map(({ leaf }) => leaf.instance))).toEqual(new Set(["py"]));
  expect(await core.db.permit.count()).toBe(0);
});

test("the README's snippets run", async () => {
  const { env, entries } = await setUp();
  const snippets = [...readFileSync(join(FOLDER, "README.md"), "utf8").matchAll(/```python\n(.*?)```/gs)];
  const outputs = await Promise.all(snippets.map(([, code]) => python(code, env).lines()));
  expect(outputs.map((lines) => lines.at(-1))).toEqual(["Order A17 is shipped.", "['A page about tides']", "0"]);
  expect((await entries("step")).filter(({ leaf }) => leaf.outcome === "proceed")).toHaveLength(9);
});
