// The proxy and an SDK in one program: one run, one charge, one approval and one instance.
import { Checksix } from "@checksix/sdk";
import { expect, onTestFinished, test } from "vitest";
import { findingsOf } from "@/lib/features/runs/step-entry";
import { backtest } from "@/lib/offline/backtests/backtest";
import { testServer } from "@/lib/testing/server";
import { NEVER, proxiedAgent } from "@/lib/testing/ways-in/proxied";

const POLICY = { tools: { refund: { approval: "person" }, "*": {} }, budget: { toolCalls: 2 } };
const REFUND = { calls: [{ tool: "refund", args: { usd: 5 } }] };
const USED = { usage: { inputTokens: 100, outputTokens: 20 } };
const PROMPT = { role: "user", content: "Refund me." };

async function both(headersOf, policy = POLICY) {
  const server = await proxiedAgent(policy);
  const { admin, agent, core, url, openai, upstream, entries } = server;
  const checksix = new Checksix({ url, key: agent.key, instance: "pod-1" });
  onTestFinished(() => checksix.close());
  await checksix.ready();
  const run = checksix.run({ id: "task" });
  const approved = new Set();
  core.writer.on("change", async () => {
    for (const { id } of await core.db.review.findMany({ where: { kind: "hold", state: "open" } }))
      if (!approved.has(id) && approved.add(id))
        await admin.ok("POST", `/v1/reviews/${id}/decision`, { decision: "approve" });
  });
  const request = (messages, reply, more = {}) => {
    upstream.script.push(reply);
    return openai.chat.completions.create({ model: "m", messages, ...more }, { headers: headersOf(run) });
  };
  return {
    ...server,
    run,
    request,
    ask: async (messages, reply) => (await request(messages, reply)).choices[0].message,
    tally: async () => ({
      runs: (await server.runs()).map(({ spentTokens, toolCalls, cycles }) => ({ spentTokens, toolCalls, cycles })),
      approvals: approved.size,
      instances: (await admin.ok("GET", "/v1/instances")).instances.length,
      permits: await core.db.permit.count(),
      findings: (await entries("step"))
        .flatMap(findingsOf)
        .filter(({ action }) => action === "flag")
        .map(({ check }) => check),
    }),
  };
}

const bare = () => ({ "x-checksix-run": "task" });
const adapter = () => ({ ...bare(), "x-checksix-supervised": "refund,look%2Cup" });
const resultOf = (message) => [message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "Refunded." }];

test.each([
  ["a run's name alone", bare],
  ["an adapter's headers", adapter],
])("with %s, everything counts once", async (_name, headersOf) => {
  const { run, ask, tally, core } = await both(headersOf);
  await run.observe(PROMPT.content);
  const message = await ask([PROMPT], REFUND);
  await run.orient("I will refund it.", USED);
  const action = await run.call("refund", { usd: 5 }, (_args, { decision }) => decision);
  const answer = await ask([PROMPT, ...resultOf(message)], { text: "It went to the card 4111 1111 1111 1111." });
  await run.respond(answer.content, USED);
  await run.respond("Refunded.", { claims: [{ text: "Refunded.", confidence: "known", action }] });
  const once = { runs: [{ spentTokens: 240, toolCalls: 1, cycles: 1 }], approvals: 1, instances: 1, permits: 0 };
  expect(await tally()).toEqual({ ...once, findings: ["pii"] });

  const draft = { ...POLICY, budget: { tokens: 241, toolCalls: 1 } };
  const report = await backtest(core.db, { agent: "billing", draft, since: 0, maxRuns: 9, upTo: core.writer.size });
  expect([report.newlyStopped.items, report.newlyFlagged.items]).toEqual([[], []]);
});

test("a permit is taken over once, by the same call, under no halt, and on any core", async () => {
  const { ask, agent, admin, store, tally } = await both(() => ({ ...bare(), "x-checksix-instance": "pod-1" }), {});
  await ask([PROMPT], REFUND);
  const other = agent.at((await testServer({ store })).url);
  const call = { run: "task", instance: "pod-1", args: { usd: 5 } };
  const halt = await admin.halt();
  expect((await agent.decide("refund", call)).outcome).toBe("halt");
  await admin.release(halt.id);
  const permit = await agent.decide("refund", call);
  expect(await other.decide("refund", { ...call, id: permit.id })).toMatchObject({
    outcome: "proceed",
    seq: permit.seq,
  });
  const changed = { ...call, id: permit.id, stage: "decide", tool: "refund", args: { usd: 500 } };
  expect((await agent.request("POST", "/v1/steps", changed)).status).toBe(409);
  await agent.decide("refund", call);
  await other.act(permit.id, { run: "task", instance: "pod-1" });
  expect(await tally()).toMatchObject({ runs: [{ toolCalls: 2 }], instances: 1, permits: 1, findings: [] });
});

test("a call that adds an estimate reserves it, and needs no second approval", async () => {
  const { run, ask, tally } = await both(bare);
  await run.observe(PROMPT.content);
  const message = await ask([PROMPT], REFUND);
  await run.call("refund", { usd: 5 }, () => "Refunded.", { estimate: { tokens: 7 } });
  await ask([PROMPT, ...resultOf(message)], { text: "Fine." });
  expect(await tally()).toMatchObject({
    runs: [{ spentTokens: 247, toolCalls: 1 }],
    approvals: 1,
    permits: 0,
    findings: [],
  });
});

test("the header leaves nothing to an adapter that has sent no step, nor a tool that it does not name", async () => {
  const { run, ask, tally } = await both(adapter);
  await ask([{ role: "user", content: "Charge 4111 1111 1111 1111." }], REFUND);
  expect(await tally()).toMatchObject({ approvals: 1, permits: 1, findings: ["pii"] });
  await run.observe(PROMPT.content);
  await ask([PROMPT], { calls: [{ tool: "look,up", args: {} }] });
  expect((await tally()).permits).toBe(1);
  const message = await ask([PROMPT], { calls: [{ tool: "purge", args: {} }] });
  expect((await tally()).permits).toBe(2);
  await ask([PROMPT, ...resultOf(message)], { text: "Fine." });
  expect((await tally()).permits).toBe(1);
});

test("a halt cuts the request with one instance on its receipt, and the cut reply is charged once", async () => {
  const { run, request, admin, runs, charged } = await both(adapter);
  await run.observe(PROMPT.content);
  const stream = await request([PROMPT], { text: "I am on it.", after: NEVER }, { stream: true });
  const { id } = await admin.halt();
  await expect(async () => {
    for await (const _chunk of stream);
  }).rejects.toThrow(/Checksix halted/);
  await expect.poll(charged).toHaveLength(1);
  const [{ spentTokens }] = await runs();
  await run.orient("I am", { usage: { tokens: spentTokens + 2, estimated: true } }).catch(() => {});
  expect((await runs())[0].spentTokens).toBe(spentTokens + 2);
  const receipt = async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances;
  await expect.poll(receipt).toMatchObject([{ instance: "pod-1", state: "stopped" }]);
});

test("the proxy's own steps are not taken for an adapter's, whatever instance a request names", async () => {
  let instance = "first";
  const headersOf = () => ({
    "x-checksix-run": "alone",
    "x-checksix-instance": instance,
    "x-checksix-supervised": "*",
  });
  const { ask, tally } = await both(headersOf);
  const greeting = await ask([PROMPT], { text: "Which order?" });
  instance = "second";
  await ask([PROMPT, greeting, { role: "user", content: "The kettle." }], REFUND);
  expect(await tally()).toMatchObject({ approvals: 1, permits: 1 });
});
