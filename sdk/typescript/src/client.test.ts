// What only the TypeScript SDK does. What every SDK does is in sdk/scenarios.
import { APIConnectionTimeoutError } from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { MAX_STEPS_PER_BATCH } from "@/lib/pipeline/read-steps.worker";
import { testServer } from "@/lib/testing/server";
import { relayTo } from "@/sdk/scenarios/relay";
import { Checksix, HaltedError, supervise } from "./index.js";

/** A tool that runs until it is aborted or told to finish. */
function slowTool() {
  const tool = { calls: 0, signal: undefined as AbortSignal | undefined, finish: () => {} };
  const run = (_args, { signal }) =>
    new Promise((resolve, reject) => {
      Object.assign(tool, { calls: tool.calls + 1, signal, finish: () => resolve("done") });
      signal.addEventListener("abort", () => reject(new Error("aborted")));
    });
  return Object.assign(tool, { run, started: () => expect.poll(() => tool.calls).toBe(1) });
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
    relay,
    client,
    shows: (id: string, line: object) => expect.poll(async () => (await receipt(id)).instances).toMatchObject([line]),
    drill: () =>
      core.writer.write((tx) =>
        appendHalt(tx, "system:test", { scope: { kind: "fleet" }, reason: "Practice", drillId: "d" }),
      ),
  };
}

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

describe("the loop, in a drill,", () => {
  const loopOf = (client, tool, decision = {}) =>
    supervise({
      client,
      observe: () => "A refund is due.",
      orient: () => "Refund it.",
      decide: (_, { last }) =>
        last ? { done: true, response: last.ok ? "finished" : "cut short" } : { tool: "refund", args: {}, ...decision },
      act: tool.run,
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

test("a stream that was begun keeps the instance stopping until it is ended", async () => {
  const { admin, client, shows } = await setUp();
  const endStream = client.run().begin();
  const { id } = await admin.halt();
  await shows(id, { state: "stopping" });
  endStream();
  await shows(id, { state: "stopped" });
});

test("a tool's own error reaches the caller, and the OpenAI client's is put down to the provider", async () => {
  const { client, entries } = await setUp();
  const error = new APIConnectionTimeoutError();
  await expect(client.run().call("ask", {}, () => Promise.reject(error))).rejects.toBe(error);
  expect((await entries("step"))[1].leaf.layer).toBe("provider");
});

test("the error for a result that cannot be sent says that the tool ran", async () => {
  const { client, core } = await setUp();
  const circle = {};
  Object.assign(circle, { circle });
  await expect(client.run().call("count", {}, () => circle)).rejects.toThrow(/The tool ran, but/);
  expect(await core.db.permit.count()).toBe(0);
});
