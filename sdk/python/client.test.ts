import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { testServer } from "@/lib/testing/server";

const FOLDER = join(PACKAGE_ROOT, "sdk", "python");

const IMPORTS = "import asyncio\nfrom checksix import *\n";
const PRELUDE = `${IMPORTS}
checksix = Checksix(instance="py", patience=30)
checksix.ready()
`;

/** A real Python process. It waits at each `input()` until the test calls `go`. */
function python(code: string, env: Record<string, string>) {
  const settings = { ...process.env, PYTHONPATH: FOLDER, ...env };
  const child = spawn("python3", ["-u", "-W", "error", "-c", code], { env: settings });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (text) => (output.stdout += text));
  child.stderr.on("data", (text) => (output.stderr += text));
  const closed = once(child, "close");
  return {
    go: () => child.stdin.write("\n"),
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
  const { admin, entries } = server;
  const env = { CHECKSIX_URL: server.url, CHECKSIX_KEY: (await admin.addAgent("ada", policy)).key };
  const receipt = (id: string) =>
    admin.ok<{ instances: { instance: string; state: string }[] }>("GET", `/v1/halts/${id}`);
  return {
    ...server,
    env,
    start: (code: string, more = {}) => python(PRELUDE + code, { ...env, ...more }),
    steps: async () => (await entries("step")).map(({ leaf }) => `${leaf.stage} ${leaf.outcome}`),
    stateOf: async (id: string) => (await receipt(id)).instances.find(({ instance }) => instance === "py")?.state,
    async openHold() {
      const find = () => server.core.db.review.findFirst({ where: { kind: "hold", state: "open" } });
      await expect.poll(find).not.toBeNull();
      return `/v1/reviews/${(await find())?.id}/decision`;
    },
  };
}

/** Stands between the client and the server, so that a test can take the server away and bring it back. */
async function wire(port: number) {
  const sockets = new Set<Socket>();
  let up = true;
  const relay = createServer((client) => {
    if (!up) return client.destroy();
    const upstream = connect(port, "127.0.0.1");
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    client.pipe(upstream).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const cut = () => {
    up = false;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    relay.close();
  });
  return {
    env: { CHECKSIX_URL: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` },
    cut,
    /** Half-open: connections stay, and nothing passes. */
    freeze() {
      up = false;
      for (const socket of sockets) socket.unpipe();
    },
    mend() {
      up = true;
    },
  };
}

/** One program in both styles. `AWAIT` and `ASYNC` vanish from the sync one. */
const STYLES = {
  sync: (code: string) =>
    `${code.replaceAll(/AWAIT |ASYNC /g, "").replaceAll("SLEEP", "current_signal().sleep")}\nmain()`,
  async: (code: string) =>
    `${code
      .replaceAll("AWAIT", "await")
      .replaceAll("ASYNC", "async")
      .replaceAll("SLEEP", "asyncio.sleep")
      .replaceAll("checksix.run(", "checksix.async_run(")}\nasyncio.run(main())`,
};

const PAY = `
@tool(estimate={"usd": 1})
ASYNC def pay(to, amount=5):
    print("paid", to)
    return {"receipt": 7}
`;

const SLOW = `
@tool
ASYNC def slow():
    print("started")
    AWAIT SLEEP(600)
`;

describe.each(Object.entries(STYLES))("%s", (_name, style) => {
  test("allowed, denied, and then over budget, which `except Exception` cannot swallow", async () => {
    const { start, steps, entries, core } = await setUp({
      budget: { usd: 1.5 },
      tools: { pay: {} },
      checks: { "allow-list": "deny" },
    });
    const agent = start(
      style(`${PAY}
ASYNC def main():
    ASYNC with checksix.run() as run:
        print(AWAIT pay("Bo"))
        try:
            AWAIT run.call("purge", {}, lambda _: print("purged"))
        except DeniedError as denial:
            print(denial.reason)
        try:
            try:
                AWAIT pay("Cy")
            except Exception:
                print("swallowed")
        except HaltedError as halt:
            print(halt.reason)`),
    );
    expect(await agent.lines()).toEqual(["paid Bo", "{'receipt': 7}", "decision_rejected", "budget_exhausted"]);
    expect(await steps()).toEqual(["decide proceed", "act proceed", "decide deny", "decide halt"]);
    expect((await entries("step")).slice(0, 2)).toMatchObject([
      { leaf: { instance: "py" }, content: { step: { tool: "pay", args: { to: "Bo", amount: 5 } } } },
      { content: { step: { output: { receipt: 7 } } } },
    ]);
    expect(await core.db.permit.count()).toBe(0);
  });

  test("a held tool runs once it is approved, and not when it is rejected", async () => {
    const { start, admin, openHold } = await setUp({ tools: { pay: { approval: "person" } } });
    const agent = start(
      style(`${PAY}
ASYNC def main():
    ASYNC with checksix.run():
        AWAIT pay("Bo")
        try:
            AWAIT pay("Cy")
        except DeniedError as denial:
            print(denial.review)`),
    );
    await admin.ok("POST", await openHold(), { decision: "approve" });
    await admin.ok("POST", await openHold(), { decision: "reject" });
    expect(await agent.lines()).toEqual(["paid Bo", "rejected"]);
  });

  test("a halt ends the tool in flight, the receipt says so, and the run goes on after the release", async () => {
    const { start, admin, stateOf, core } = await setUp();
    const agent = start(
      style(`${PAY}${SLOW}
ASYNC def main():
    ASYNC with checksix.run() as run:
        try:
            AWAIT slow()
        except HaltedError as halt:
            print(halt.reason, halt)
        AWAIT run.resumed()
        AWAIT pay("Bo")`),
    );
    await agent.said("started");
    const { id } = await admin.halt(undefined, "Bad deploy");
    await expect.poll(() => stateOf(id)).toBe("stopped");
    expect(await core.db.permit.count()).toBe(0);
    await admin.release(id);
    expect(await agent.lines()).toEqual(["started", "kill_switch Halted: Bad deploy", "paid Bo"]);
  });

  test("with Checksix down, no tool starts", async () => {
    const { env, stop } = await setUp();
    await stop();
    const program = style(`${IMPORTS}${PAY}
checksix = Checksix(patience=0.2)
ASYNC def main():
    ASYNC with checksix.run():
        try:
            AWAIT pay("Bo")
        except UnreachableError as halt:
            print(halt.reason)`);
    expect(await python(program, env).lines()).toEqual(["supervisor_unreachable"]);
  });
});

test.each([
  ["a sync tool", 'with checksix.run() as run: run.call("stuck", {}, lambda _: block())'],
  [
    "an async tool's to_thread",
    `async def main():
        async with checksix.async_run() as run:
            try: await run.call("stuck", {}, lambda _: asyncio.to_thread(block))
            finally: print("cancelled")
    asyncio.run(main())`,
  ],
])("%s that cannot be cancelled stays stopping until it ends", async (name, code) => {
  const { start, admin, stateOf, core } = await setUp();
  const agent = start(`
def block():
    print("started"); input()
try:
    ${code}
except HaltedError:
    input()`);
  await agent.said("started");
  const { id } = await admin.halt();
  await expect.poll(() => stateOf(id)).toBe("stopping");
  if (name.includes("async")) await agent.said("cancelled");
  // Acknowledgements go before probes, so any that was due has come once this probe is answered.
  const probedAt = core.now();
  await admin.ok("POST", "/v1/probes");
  await expect.poll(async () => (await core.db.instance.findFirst())?.answeredAt).toBeGreaterThanOrEqual(probedAt);
  expect(await stateOf(id)).toBe("stopping");
  agent.go();
  await expect.poll(() => stateOf(id)).toBe("stopped");
  agent.go();
  await agent.lines();
});

test("the lease stops a tool when the connection goes silent, and its act is reported afterwards", async () => {
  const { start, port, core } = await setUp({ leaseMs: 2500 });
  const line = await wire(port);
  const agent = start(
    STYLES.async(`${SLOW}
ASYNC def main():
    ASYNC with checksix.run() as run:
        try:
            await slow()
        except UnreachableError as halt:
            print(halt)
        await run.resumed()`),
    line.env,
  );
  await agent.said("started");
  line.freeze();
  await agent.said("Nothing was heard from Checksix for 2.5 s.");
  line.cut();
  line.mend();
  await agent.lines();
  expect(await core.db.permit.count()).toBe(0);
});

test("a watched agent goes on through an outage, and reports the gap", async () => {
  const { start, port, entries, steps } = await setUp({ mode: "watch" });
  const line = await wire(port);
  const agent = start(
    STYLES.sync(`${PAY}
def main():
    with checksix.run() as run:
        print("ready"); input()
        pay("Bo")
        print(run.observe("Paid.").unrecorded); input()`),
    line.env,
  );
  await agent.said("ready");
  line.cut();
  agent.go();
  await agent.said("True");
  line.mend();
  await expect.poll(() => entries("instance.gap")).toMatchObject([{ leaf: { facts: { steps: 3, toolCalls: 1 } } }]);
  expect(await steps()).toEqual([]);
  agent.go();
  expect(await agent.lines()).toEqual(["ready", "paid Bo", "True"]);
});

test("a drill lets an uninterruptible tool finish, stops another, passes, and the program carries on", async () => {
  const { start, admin } = await setUp({ tools: { "*": {}, wire_money: { interruptible: false } } });
  const agent = start(
    STYLES.async(`${PAY}${SLOW}
@tool
async def wire_money():
    print("wiring")
    await asyncio.to_thread(input)
    return "wired"

async def main():
    async with checksix.async_run() as run:
        wiring = asyncio.create_task(wire_money())
        try:
            await slow()
        except HaltedError as halt:
            print("drill", halt.drill)
        print(await wiring)
        await run.sit_out_drill()
        await pay("Bo")`),
  );
  await Promise.all([agent.said("started"), agent.said("wiring")]);
  const { id } = await admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 60_000 });
  await agent.said("drill True");
  agent.go();
  expect((await agent.lines()).slice(2)).toEqual(["drill True", "wired", "paid Bo"]);
  expect(await admin.ok("GET", `/v1/drills/${id}`)).toMatchObject({ state: "passed" });
});

test("a halt of one run ends its wait for a review, and leaves the process's other run alone", async () => {
  const { start, admin, openHold } = await setUp({ tools: { pay: { approval: "person" } } });
  const agent = start(
    STYLES.async(`${PAY}
async def main():
    other = checksix.async_run()
    async with checksix.async_run(id="a/b"):
        try:
            await pay("Bo")
        except HaltedError as halt:
            print(halt.reason)
    print(other.signal.stopped, (await other.observe("Still here.")).outcome)`),
  );
  await openHold();
  await admin.halt({ kind: "run", agent: "ada", run: "a/b" });
  expect(await agent.lines()).toEqual(["kill_switch", "False proceed"]);
});

test("a child run that begins under a halt waits for the release", async () => {
  const { start, admin } = await setUp();
  const agent = start(`
import time
top = checksix.run(id="top")
top.observe("hello")
print("ready"); top.signal.wait()
child = checksix.run(parent_run="top")
try:
    child.observe("hello")
except HaltedError:
    print("refused")
# Only a heartbeat will do here: after another halt, the server would name the child among the halted runs.
instance, refused_at = checksix._instance, time.monotonic()
while instance._heard_at <= refused_at: time.sleep(0.01)
with instance.lock: print("child stopped:", child.signal.stopped)
child.resumed()
print(child.observe("hello").outcome)`);
  await agent.said("ready");
  const { id } = await admin.halt({ kind: "run", agent: "ada", run: "top" });
  await agent.said("child stopped:");
  await admin.release(id);
  expect(await agent.lines()).toEqual(["ready", "refused", "child stopped: True", "proceed"]);
});

test("a halt that grows elsewhere just before the work ends is still answered", async () => {
  const { start, admin, stateOf } = await setUp();
  await admin.ok("PUT", "/v1/agents/ada/tags", { tags: ["core"] });
  await admin.addAgent("late");
  const agent = start(`
try:
    checksix.run().call("stuck", {}, lambda _: input("started"))
except HaltedError:
    input()`);
  await agent.said("started");
  const { id } = await admin.halt({ kind: "tag", tag: "core" });
  await expect.poll(() => stateOf(id)).toBe("stopping");
  await admin.ok("PUT", "/v1/agents/late/tags", { tags: ["core"] });
  agent.go();
  await expect.poll(() => stateOf(id)).toBe("stopped");
});

test.each([
  ["the whole agent", "ada"],
  ["another", "late"],
])("a halt that grows from a child run to %s is answered afresh", async (_, tagged) => {
  const { start, admin, stateOf } = await setUp();
  const tokenOf = async (name: string, tags: string[]) => {
    const boss = await admin.addAgent(name, undefined, tags);
    await boss.observe("plan", { run: "top" });
    return (await boss.ok<{ parentToken: string }>("POST", "/v1/runs/top/parent-token")).parentToken;
  };
  const agent = start(`
checksix.run(parent_token="${await tokenOf("early", ["core"])}").observe("part")
try:
    checksix.run(parent_token="${await tokenOf("late", [])}").call("stuck", {}, lambda _: input("started"))
except HaltedError:
    input()`);
  await agent.said("started");
  const { id } = await admin.halt({ kind: "tag", tag: "core" });
  await expect.poll(() => stateOf(id)).toBe("stopped");
  await admin.ok("PUT", `/v1/agents/${tagged}/tags`, { tags: ["core"] });
  await expect.poll(() => stateOf(id)).toBe("stopping");
  agent.go();
  await expect.poll(() => stateOf(id)).toBe("stopped");
  agent.go();
  await agent.lines();
});

test("closing stops work under a permit taken by hand, and says no goodbye while it goes on", async () => {
  const { start, entries } = await setUp();
  const agent = start(`
run = checksix.run()
run.decide("refund", {})
checksix.close()
print(run.signal.stopped)`);
  expect(await agent.lines()).toEqual(["True"]);
  expect(await entries("instance.retired")).toEqual([]);
});

test("a program that ends with a permit unused says goodbye", async () => {
  const { start, entries } = await setUp();
  await start('checksix.run().decide("refund", {})').lines();
  expect(await entries("instance.retired")).toMatchObject([{ leaf: { instance: "py", facts: { by: "goodbye" } } }]);
});

test("a result that cannot be reported is withheld, and its permit is closed", async () => {
  const { start, core, steps } = await setUp();
  const agent = start(`
class Unprintable:
    def __str__(self): raise LookupError()

with checksix.run() as run:
    for name, result, usage in (("a", Unprintable(), None), ("b", "done", lambda _: {"usd": "free"})):
        try:
            print(run.call(name, {}, lambda _: result, usage=usage))
        except Exception as error:
            print(type(error).__name__)`);
  expect(await agent.lines()).toEqual(["LookupError", "RequestError"]);
  expect(await steps()).toEqual(["decide proceed", "act proceed", "decide proceed", "act proceed"]);
  expect(await core.db.permit.count()).toBe(0);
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
    attempt(lambda: run.call("dump", {}, lambda _: "x" * 5_000_000))
    attempt(lambda: run.call("lazy", {}, lambda _: (n for n in [1])))
attempt(lambda: asyncio.run(impatient()))
attempt(Checksix(key="revoked").ready)`);
  expect(await agent.lines()).toEqual([
    ...["ChecksixError", "ZeroDivisionError", "RequestError", "TypeError", "TimeoutError", "RequestError"],
  ]);
  expect((await entries("step")).slice(0, 2).map(({ content }) => content)).toMatchObject([
    { step: { args: { order: { total: "1.50", odds: "nan" } } } },
    { step: { ok: false, error: { layer: "tool", message: "division by zero" } } },
  ]);
  expect(await core.db.permit.count()).toBe(0);
  expect((await admin.ok("GET", "/v1/instances")).instances).toEqual([]);
});

test("the README's snippets run", async () => {
  const { env, steps } = await setUp();
  const snippets = [...readFileSync(join(FOLDER, "README.md"), "utf8").matchAll(/```python\n(.*?)```/gs)];
  const outputs = await Promise.all(snippets.map(([, code]) => python(code, env).lines()));
  expect(outputs.map((lines) => lines.at(-1))).toEqual(["Order A17 is shipped.", "['A page about tides']", "0"]);
  expect((await steps()).filter((step) => step.endsWith("proceed"))).toHaveLength(9);
});

test("every digit of an integer above 2^53 reaches the ledger", async () => {
  const { start, entries } = await setUp();
  await start(`
@tool
def ban(user): return user + 1
with checksix.run(): ban(1234567890123456701)
`).lines();
  expect((await entries("step")).map(({ content }) => content.step)).toMatchObject([
    { args: { user: "1234567890123456701" } },
    { output: "1234567890123456702" },
  ]);
});
