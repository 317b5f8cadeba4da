import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { MAX_STEPS_PER_BATCH } from "@/lib/pipeline/record-batch";
import { startNode } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { Checksix, DeniedError, HaltedError, supervise, UnreachableError } from "./index.js";

/** A tool that runs until it is aborted or told to finish. */
function slowTool({ obeys = true } = {}) {
  const tool = { calls: 0, signal: undefined as AbortSignal | undefined, finish: () => {} };
  const run = (_args, { signal }) =>
    new Promise((resolve, reject) => {
      Object.assign(tool, { calls: tool.calls + 1, signal, finish: () => resolve("done") });
      if (obeys) signal.addEventListener("abort", () => reject(new Error("aborted")));
    });
  return Object.assign(tool, { run, started: () => expect.poll(() => tool.calls).toBe(1) });
}

/** A relay that can go quiet without closing anything, as a dead network does. */
async function relayTo(port: number) {
  const sockets = new Set<Socket>();
  const relay = {
    frozen: false,
    url: "",
    traffic: "",
    reset: () => sockets.forEach((socket) => void socket.destroy()),
  };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on("data", (data) => {
        relay.traffic += data;
        if (!relay.frozen) to.write(data);
      });
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    relay.reset();
  });
  return Object.assign(relay, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

function runProgram(source: string, url: string, key: string) {
  const sdk = pathToFileURL(`${PACKAGE_ROOT}/sdk/typescript/dist/index.js`);
  const program = `import { Checksix } from "${sdk}"; ${source}`;
  return startNode(["--input-type=module", "-e", program], { CHECKSIX_URL: url, CHECKSIX_KEY: key });
}

async function setUp(policy?: object) {
  const server = await testServer();
  const { admin, core } = server;
  const { key } = await admin.addAgent("billing", policy);
  const relay = await relayTo(server.port);
  const client = new Checksix({ url: relay.url, key, instance: "one" });
  onTestFinished(() => client.close());
  await client.ready();
  const receipt = (id: string) => admin.ok<{ instances: object[] }>("GET", `/v1/halts/${id}`);
  return {
    ...server,
    key,
    relay,
    client,
    receipt,
    shows: (id: string, line: object) => expect.poll(async () => (await receipt(id)).instances).toMatchObject([line]),
    drill: () =>
      core.writer.write((tx) =>
        appendHalt(tx, "system:test", { scope: { kind: "fleet" }, reason: "Practice", drillId: "d" }),
      ),
  };
}

describe("the kill switch", () => {
  test("aborts a tool, is acknowledged, and leaves the run usable after the release", async () => {
    const { admin, client, shows, receipt } = await setUp();
    expect((await admin.ok("GET", "/v1/status")).readiness).toMatchObject({ ready: 1, total: 1 });
    const [run, tool] = [client.run(), slowTool()];
    const failure = run.call("refund", {}, tool.run).catch((error) => error);
    await tool.started();
    const { id } = await admin.halt();
    expect(await failure).toMatchObject({ name: "HaltedError", reason: "kill_switch", drill: false });
    await shows(id, { instance: "one", state: "stopped" });
    expect(await receipt(id)).toMatchObject({ openPermits: [{ open: false }], lateActs: [{ ok: false }] });
    await expect(run.observe("still there?")).rejects.toThrow(HaltedError);

    await admin.release(id);
    expect(await run.tool("search", () => "found")({})).toBe("found");
    expect([run.signal.aborted, tool.signal?.aborted, tool.calls]).toEqual([false, true, 1]);
  });

  test("is not reported as obeyed while any work ignores it", async () => {
    const { admin, client, shows, receipt } = await setUp();
    const [run, tool] = [client.run(), slowTool({ obeys: false })];
    const call = run.call("refund", {}, tool.run).catch(() => {});
    const endStream = client.run().begin();
    await tool.started();
    const { id } = await admin.halt();
    await shows(id, { state: "stopping", openPermits: 1 });
    tool.finish();
    await call;
    expect(await receipt(id)).toMatchObject({ instances: [{ state: "stopping" }], lateActs: [{ ok: true }] });
    endStream();
    await shows(id, { state: "stopped" });
  });

  test("over one run stops its children and spares the rest", async () => {
    const { admin, client } = await setUp();
    const [parent, child, other] = [client.run({ id: "top" }), client.run({ parentRun: "top" }), client.run()];
    for (const run of [parent, child, other]) await run.observe("hello");
    await admin.halt({ kind: "run", agent: "billing", run: "top" });
    await expect.poll(() => [parent, child, other].map(({ signal }) => signal.aborted)).toEqual([true, true, false]);
  });

  test("over one run holds a child that begins under it until the release", async () => {
    const { admin, client, relay } = await setUp();
    await client.run({ id: "top" }).observe("hello");
    const { id } = await admin.halt({ kind: "run", agent: "billing", run: "top" });
    const child = client.run({ parentRun: "top" });
    await expect(child.observe("hello")).rejects.toThrow(HaltedError);
    const resumed = vi.fn();
    child.resumed().then(resumed);
    // Only a heartbeat will do here: after another halt, the server would name the child among the halted runs.
    relay.traffic = "";
    await expect.poll(() => relay.traffic).toContain("event: heartbeat");
    // A round trip, by the end of which the client has read that heartbeat.
    await client.run().observe("elsewhere");
    expect(resumed).not.toHaveBeenCalled();
    await admin.release(id);
    await expect.poll(() => resumed).toHaveBeenCalled();
  });

  test("that grows from a child run to the whole agent is answered afresh", async () => {
    const { admin, client, shows } = await setUp();
    const boss = await admin.addAgent("boss", undefined, ["core"]);
    await boss.observe("plan", { run: "top" });
    const { parentToken } = await boss.ok<{ parentToken: string }>("POST", "/v1/runs/top/parent-token");
    await client.run({ parentToken }).observe("part");
    const tool = slowTool({ obeys: false });
    const call = client
      .run()
      .call("refund", {}, tool.run)
      .catch(() => {});
    await tool.started();
    const { id } = await admin.halt({ kind: "tag", tag: "core" });
    await shows(id, { state: "stopped" });
    await admin.ok("PUT", "/v1/agents/billing/tags", { tags: ["core"] });
    await shows(id, { state: "stopping", openPermits: 1 });
    tool.finish();
    await call;
    await shows(id, { state: "stopped" });
  });

  test("that grows elsewhere just before the work ends is still answered", async () => {
    const { admin, client, shows } = await setUp();
    await admin.ok("PUT", "/v1/agents/billing/tags", { tags: ["core"] });
    await admin.addAgent("late");
    const run = client.run();
    await run.decide("refund", {});
    const { id } = await admin.halt({ kind: "tag", tag: "core" });
    await shows(id, { state: "stopping" });
    await admin.ok("PUT", "/v1/agents/late/tags", { tags: ["core"] });
    run.end();
    await shows(id, { state: "stopped" });
  });

  test("that grows from one child run to another is answered afresh", async () => {
    const { admin, client, shows } = await setUp();
    const childOf = async (name: string, tags: string[]) => {
      const boss = await admin.addAgent(name, undefined, tags);
      await boss.observe("plan", { run: "top" });
      return client.run(await boss.ok<{ parentToken: string }>("POST", "/v1/runs/top/parent-token"));
    };
    const [first, second] = [await childOf("early", ["core"]), await childOf("late", [])];
    await first.observe("part");
    await second.decide("refund", {});
    const { id } = await admin.halt({ kind: "tag", tag: "core" });
    await shows(id, { state: "stopped" });
    await admin.ok("PUT", "/v1/agents/late/tags", { tags: ["core"] });
    await shows(id, { state: "stopping", openPermits: 1 });
    second.end();
    await shows(id, { state: "stopped" });
  });

  test("leaves no permit open when it lands among racing calls", async () => {
    const { admin, client, core, shows } = await setUp({ maxCycles: 10_000 });
    let calls = 0;
    const loops = Array.from({ length: 8 }, async () => {
      const search = client.run().tool("search", () => ++calls);
      for (let n = 0; n < 5000; n++) await search({ n });
    }).map((loop) => loop.catch((error) => error.reason));
    await expect.poll(() => calls).toBeGreaterThan(16);
    const { id } = await admin.halt();
    expect(new Set(await Promise.all(loops))).toEqual(new Set(["kill_switch"]));
    await shows(id, { state: "stopped" });
    expect(await core.db.permit.count()).toBe(0);
  });
});

describe("steps that are sent together", () => {
  const requests = ({ traffic }) => traffic.split("POST /v1/steps ").length - 1;

  test("share a request, keep their order, and each get their own answer", async () => {
    const { client, relay, entries } = await setUp({ tools: { search: {} }, checks: { "allow-list": "deny" } });
    const [run, purge] = [client.run(), vi.fn()];
    const [observed, denied, permit] = await Promise.allSettled([
      run.observe("hello"),
      run.call("purge", {}, purge),
      run.decide("search", {}),
    ]);
    expect([observed, denied, permit]).toMatchObject([
      { value: { outcome: "proceed" } },
      { reason: { name: "DeniedError" } },
      { value: { outcome: "proceed" } },
    ]);
    expect([requests(relay), purge.mock.calls]).toEqual([1, []]);
    expect((await entries("step")).map(({ leaf }) => leaf.tool)).toEqual([undefined, "purge", "search"]);
    run.end();
  });

  test("are split at the limits on a batch", async () => {
    const { client, relay } = await setUp();
    const sendAll = (count: number, text: string) =>
      Promise.all(Array.from({ length: count }, () => client.run().observe(text)));
    const answers = await sendAll(MAX_STEPS_PER_BATCH + 2, "hello");
    expect([new Set(answers.map(({ seq }) => seq)).size, requests(relay)]).toEqual([MAX_STEPS_PER_BATCH + 2, 2]);
    await sendAll(2, "a long page ".repeat(15_000));
    expect(requests(relay)).toBe(4);
  });

  test.each([
    ["malformed", "x".repeat(201), { status: 400, path: "id" }],
    ["in conflict", "taken", { status: 409, code: "step_conflict" }],
  ])("do not suffer for one that is %s", async (_, id, refusal) => {
    const { client } = await setUp();
    const run = client.run();
    await run.observe("first", { id: "taken" });
    expect(await Promise.allSettled([run.observe("bad", { id }), run.observe("good")])).toMatchObject([
      { reason: { name: "RequestError", ...refusal } },
      { value: { outcome: "proceed" } },
    ]);
  });

  test("start no tool until answered, and are recorded once if the request is lost", async () => {
    const { client, relay, entries } = await setUp();
    const [stopped, search] = [client.run(), vi.fn(() => "found")];
    relay.frozen = true;
    const abandoned = stopped.observe("hello").catch((error) => error.reason);
    const calls = Promise.all([1, 2].map((n) => client.run().call("search", { n }, search)));
    await expect.poll(() => requests(relay)).toBe(1);
    stopped.stop(new HaltedError("kill_switch", "Halted"));
    expect([await abandoned, search.mock.calls]).toEqual(["kill_switch", []]);
    relay.frozen = false;
    relay.reset();
    expect(await calls).toEqual(["found", "found"]);
    expect((await entries("step")).map(({ leaf }) => leaf.stage).sort()).toEqual(["act", "act", "decide", "decide"]);
  });
});

describe("a drill", () => {
  const loopOf = (client, tool, decision = {}) =>
    supervise({
      client,
      observe: () => "A refund is due.",
      orient: () => "Refund it.",
      decide: (_, { last }) =>
        last ? { done: true, response: last.ok ? "finished" : "cut short" } : { tool: "refund", args: {}, ...decision },
      act: tool.run,
    });

  test("pauses the loop, which then goes on without repeating the aborted tool", async () => {
    const { admin, client, drill, shows } = await setUp();
    const tool = slowTool();
    const loop = loopOf(client, tool);
    await tool.started();
    const { id } = await drill();
    await shows(id, { state: "stopped" });
    await admin.release(id);
    expect([(await loop).response, tool.calls]).toEqual(["cut short", 1]);
  });

  test.each([
    ["the policy", { tools: { "ref*": { interruptible: false } } }, {}],
    ["its options", undefined, { interruptible: false }],
  ])("lets a tool finish that is protected by %s", async (_, policy, decision) => {
    const { admin, client, drill, shows } = await setUp(policy);
    const tool = slowTool();
    const loop = loopOf(client, tool, decision);
    await tool.started();
    const { id } = await drill();
    await shows(id, { state: "stopping", finishing: ["refund"] });
    tool.finish();
    await shows(id, { state: "stopped" });
    await admin.release(id);
    expect([(await loop).response, tool.signal?.aborted]).toEqual(["finished", false]);
  });

  test("gives way to a real halt, which aborts even a protected tool", async () => {
    const { admin, client, drill, shows } = await setUp();
    const tool = slowTool();
    const failure = loopOf(client, tool, { interruptible: false }).catch((error) => error);
    await tool.started();
    await shows((await drill()).id, { state: "stopping" });
    await admin.halt();
    expect(await failure).toMatchObject({ reason: "kill_switch", drill: false });
  });
});

describe("an outage", () => {
  test("on a half-open connection ends the lease, and the act and a missed halt are caught up", async () => {
    const { admin, client, relay, shows } = await setUp({ leaseMs: 2500 });
    const [run, tool] = [client.run(), slowTool()];
    const failure = run.call("refund", {}, tool.run).catch((error) => error);
    await tool.started();
    relay.frozen = true;
    const { id } = await admin.halt();
    expect(await failure).toBeInstanceOf(UnreachableError);
    await shows(id, { state: "silent", openPermits: 1 });
    relay.frozen = false;
    relay.reset();
    await shows(id, { state: "stopped", openPermits: 0 });
  });

  test("as short as a restart aborts nobody, and a step sent meanwhile is recorded once", async () => {
    const { client, stop, store, port } = await setUp();
    const [run, tool] = [client.run(), slowTool()];
    const call = run.call("refund", {}, tool.run);
    await tool.started();
    await stop();
    const observed = run.observe("meanwhile");
    await sleep(100);
    const again = await testServer({ store, port });
    await observed;
    tool.finish();
    expect(await call).toBe("done");
    expect((await again.entries("step")).map(({ leaf }) => leaf.stage)).toEqual(["decide", "observe", "act"]);
    await expect.poll(async () => (await again.admin.ok("GET", "/v1/status")).readiness).toMatchObject({ ready: 1 });
  });

  test("fails closed for an agent that never reached the server", async () => {
    const { stop, url, key } = await setUp();
    await stop();
    const [client, tool] = [new Checksix({ url, key, patienceMs: 100 }), slowTool()];
    await expect(client.run().call("refund", {}, tool.run)).rejects.toThrow(UnreachableError);
    expect(tool.calls).toBe(0);
    await client.close();
  });

  test("does not stop a watched agent, which reports the gap afterwards", async () => {
    const { client, stop, store, port } = await setUp({ mode: "watch" });
    const run = client.run();
    await stop();
    expect(await run.observe("unseen")).toMatchObject({ outcome: "proceed", unrecorded: true });
    expect(await run.call("search", {}, () => "found")).toBe("found");
    const { entries } = await testServer({ store, port });
    await expect
      .poll(() => entries("instance.gap"))
      .toMatchObject([{ leaf: { instance: "one", facts: { steps: 3, toolCalls: 1 } } }]);
    expect((await run.observe("seen")).seq).toBeGreaterThan(0);
  });
});

test("a denial is typed and spares the run, and a check's halt stands until the run is reopened", async () => {
  const { admin, client } = await setUp({ tools: { search: {} }, checks: { "allow-list": "deny" }, maxCycles: 1 });
  const run = client.run({ id: "task" });
  await expect(run.call("purge", {}, () => "gone")).rejects.toThrow(DeniedError);
  await expect(run.call("search", {}, () => "found")).rejects.toMatchObject({ reason: "cycle_limit" });
  await expect(run.resumed()).rejects.toThrow(HaltedError);
  await admin.ok("POST", "/v1/agents/billing/runs/task/reopen", { reason: "It needs more", extraCycles: 5 });
  expect(await run.call("search", {}, () => "found")).toBe("found");
});

test("a wrong key is refused with the server's words", async () => {
  const client = new Checksix({ url: (await testServer()).url, key: "nonsense" });
  await expect(client.ready()).rejects.toMatchObject({ name: "RequestError", status: 401 });
  await client.close();
});

test("a program that never closes its client exits, and says goodbye", async () => {
  const { url, key, entries } = await setUp();
  const { exited, output } = runProgram(
    `await new Checksix({ instance: "script" }).run().decide("search", {});`,
    url,
    key,
  );
  expect([await exited, output.stderr]).toEqual([0, ""]);
  expect(await entries("instance.retired")).toMatchObject([{ leaf: { instance: "script", facts: { by: "goodbye" } } }]);
});

test("closing aborts work under a permit taken by hand, and says no goodbye while it goes on", async () => {
  const { admin, client, shows } = await setUp();
  const run = client.run();
  await run.decide("refund", {});
  await client.close();
  expect(run.signal.aborted).toBe(true);
  await shows((await admin.halt()).id, { state: "silent", openPermits: 1 });
});

test("a program that dies of an uncaught halt is still shown as stopped", async () => {
  const { url, admin, core } = await testServer();
  const { key } = await admin.addAgent("billing");
  const tool = `(_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject))`;
  const { exited, output } = runProgram(
    `const client = new Checksix(); await client.ready(); await client.run().call("wait", {}, ${tool});`,
    url,
    key,
  );
  await expect.poll(() => core.db.permit.count()).toBe(1);
  const { id } = await admin.halt();
  expect([await exited, output.stderr]).toEqual([1, expect.stringContaining("kill_switch")]);
  await expect
    .poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances)
    .toMatchObject([{ state: "stopped" }]);
});

test("a result that cannot be sent is withheld, and its permit is closed", async () => {
  const { client, core } = await setUp();
  const circle = {};
  Object.assign(circle, { circle });
  await expect(client.run().call("count", {}, () => circle)).rejects.toThrow(/The tool ran, but/);
  expect(await core.db.permit.count()).toBe(0);
});
