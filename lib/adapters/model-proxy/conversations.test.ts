import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { previewHalt } from "@/lib/features/kill-switch/halts/preview";
import { clockOf } from "@/lib/features/reviews/hold-clock";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { NEVER, proxiedAgent } from "@/lib/testing/ways-in/proxied";
import { wholeOf } from "@/lib/testing/ways-in/upstream";

const CHAT = "/proxy/openai/v1/chat/completions";
const search = { tool: "search", args: {} };
const user = (content) => ({ role: "user", content });
const model = (content) => ({ role: "assistant", content });

/** What came of a user's turn. Every scripted reply costs 120 tokens. */
function say(chat, text?) {
  if (text) chat.user(text);
  return chat.ask().then(
    () => "passed",
    (error) => /\((\w+)\)/.exec(error.message)?.[1] ?? error.message,
  );
}

async function send(agent, messages, headers = {}) {
  const { body } = await agent.request("POST", CHAT, { messages }, headers);
  return body.error?.code ?? "passed";
}

describe.each(MODEL_CLIENTS)("$name", ({ name, open, stream }) => {
  test("the turns of a conversation share a budget, and another with the same words has its own", async () => {
    const { agent, upstream, runs, clock } = await proxiedAgent({ budget: { tokens: 300 } });
    for (const chat of [open(agent), open(agent)]) {
      const outcomes = [];
      for (const n of [1, 2, 3, 4, 5]) outcomes.push(await say(chat, `Observation: page ${n}`));
      expect(outcomes).toEqual(["passed", "passed", "budget_exhausted", "budget_exhausted", "budget_exhausted"]);
      // Until then, the very request that was halted would be a resend.
      clock.offsetMs += 61_000;
    }
    // The reply that passes the budget is the last that is paid for.
    expect([upstream.received.length, (await runs()).length]).toEqual([6, 10]);
  });

  test("a request that a halt cut is refused when sent again, streamed or not, for a minute", async () => {
    const { agent, admin, upstream, runs, haltRun, clock } = await proxiedAgent();
    const [chat, events] = [open(agent), []];
    upstream.script.push({ text: "One moment.", after: NEVER });
    chat.user("Tidy up");
    const asking = chat.ask((event) => events.push(JSON.stringify(event))).catch((error) => error.message);
    await expect.poll(() => (stream ? events.join().includes("oment.") : upstream.received.length > 0)).toBe(true);
    const { id } = await haltRun((await runs())[0].name);
    expect(await asking).toContain("kill_switch");
    const alike = MODEL_CLIENTS.filter((client) => client.name.startsWith(name.split(/,| on /)[0]));
    for (const client of alike) expect(await say(client.open(agent), "Tidy up")).toBe("kill_switch");
    expect([alike.length > 1, upstream.received.length, (await runs()).length]).toEqual([true, 1, 1]);
    await expect.poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).counts).toMatchObject({ confirmed: 1 });

    expect(await say(open(agent), "Tidy the shed")).toBe("passed");
    clock.offsetMs += 40_000;
    expect(await say(open(agent), "Tidy up")).toBe("kill_switch");
    clock.offsetMs += 21_000;
    expect(await say(open(agent), "Tidy up")).toBe("passed");
    expect(await say(chat, "Go on")).toBe("kill_switch");
  });

  test("so is a request whose reply a check halted", async () => {
    const { agent, upstream, runs } = await proxiedAgent({ tools: { search: {} } });
    const chat = open(agent);
    upstream.script.push({ calls: [{ tool: "purge", args: {} }] });
    expect([await say(chat, "Tidy up"), await say(chat), await say(chat)]).toEqual(Array(3).fill("decision_rejected"));
    expect([upstream.received.length, (await runs()).length]).toEqual([1, 1]);
  });
});

describe.each(ROUTINE_DIALECTS)("a halt of one turn on %s", (dialect) => {
  const open = MODEL_CLIENTS[1].open;

  test("cuts a later turn on another core, refuses the next, and spares a twin", async () => {
    const { agent, admin, upstream, runs, haltRun, store } = await proxiedAgent(undefined, { dialect });
    const [chat, twin] = [open({ ...agent, url: (await testServer({ store })).url }), open(agent)];
    upstream.script.push({ text: "Hello." }, { text: "Good day." }, { text: "Once", after: NEVER });
    await say(chat, "Hello");
    await say(twin, "Hello");
    const asking = say(chat, "Tell a story");
    await expect.poll(() => upstream.received.length).toBe(3);
    const { id } = await haltRun((await runs())[0].name);
    expect(await asking).toBe("kill_switch");
    await expect.poll(() => upstream.received[2].aborted).toBe(true);
    expect([await say(chat, "Go on"), await say(twin, "Tell a story")]).toEqual(["kill_switch", "passed"]);
    await admin.release(id);
    await expect.poll(() => say(chat)).toBe("passed");
  });

  test("is not confirmed while an earlier turn's tool runs", async () => {
    const { agent, admin, upstream, runs, haltRun } = await proxiedAgent(undefined, { dialect });
    const chat = open(agent);
    upstream.script.push({ calls: [search] });
    await say(chat, "Find it");
    await say(chat, "And meanwhile?");
    const [first, second] = await runs();
    const { id } = await haltRun(second.name);
    const receipt = () => admin.ok("GET", `/v1/halts/${id}`);
    await expect.poll(receipt).toMatchObject({
      instances: [{ state: "blocked", confirmed: false }],
      openPermits: [{ run: first.name, tool: "search" }],
    });
    chat.result("call_1", "Found");
    expect(await say(chat)).toBe("kill_switch");
    expect(await receipt()).toMatchObject({ instances: [{ confirmed: true }], lateActs: [{ run: first.name }] });
  });

  test("covers a conversation that has had no second turn, and the children of any turn", async () => {
    const { agent, runs, haltRun, admin } = await proxiedAgent(undefined, { dialect });
    const chat = open(agent);
    await say(chat, "Hello");
    const { id } = await haltRun((await runs())[0].name);
    expect([await say(chat, "Go on"), await say(chat, "Please")]).toEqual(["kill_switch", "kill_switch"]);
    expect((await agent.observe("Begin", { parentRun: (await runs())[1].name })).reason).toBe("kill_switch");
    await admin.release(id);
    expect((await agent.observe("Again")).outcome).toBe("proceed");
  });
});

describe.each(ROUTINE_DIALECTS)("a resend on %s", (dialect) => {
  const [whole, streamed] = MODEL_CLIENTS.slice(4).map(({ open }) => open);

  async function streaming() {
    const server = await proxiedAgent(undefined, { dialect });
    server.upstream.script.push({ text: "One moment.", after: NEVER });
    const asking = say(streamed(server.agent), "Tidy up");
    await expect.poll(() => server.upstream.received.length).toBe(1);
    return { ...server, asking, run: (await server.runs())[0].name };
  }

  test("meets the halt on another core, and after a restart", async () => {
    const { agent, store, haltRun, run, asking, stop, upstream } = await streaming();
    const other = await testServer({ store });
    await haltRun(run);
    expect([await asking, await say(whole({ ...agent, url: other.url }), "Tidy up")]).toEqual(
      Array(2).fill("kill_switch"),
    );
    await Promise.all([stop(), other.stop()]);
    expect(await say(whole({ ...agent, url: (await testServer({ store })).url }), "Tidy up")).toBe("kill_switch");
    expect(upstream.received).toHaveLength(1);
  });

  test("meets the halt even if the core that was cut could note nothing", async () => {
    const { agent, store, core, haltRun, run, asking, upstream, runs } = await streaming();
    const before = await core.db.memo.findMany();
    await haltRun(run);
    await asking;
    await expect.poll(async () => (await runs())[0].spentTokens).toBeGreaterThan(0);
    await core.writer.write(async ({ db }) => {
      await db.memo.deleteMany();
      await db.memo.createMany({ data: before });
    });
    expect(await say(whole({ ...agent, url: (await testServer({ store })).url }), "Tidy up")).toBe("kill_switch");
    expect(upstream.received).toHaveLength(1);
  });

  test("is not taken for that of a twin that failed, and takes its run up after the release", async () => {
    const { agent, admin, haltRun, run, asking, upstream, runs } = await streaming();
    let twin;
    upstream.script.push((response) => (twin = response));
    const failing = say(whole(agent), "Tidy up");
    await expect.poll(() => twin).toBeDefined();
    const { id } = await haltRun(run);
    await asking;
    twin.writeHead(400).end("{}");
    await failing;
    expect(await say(whole(agent), "Tidy up")).toBe("kill_switch");
    await admin.release(id);
    for (const _ of [1, 2]) await expect.poll(() => say(whole(agent), "Tidy up")).toBe("passed");
    expect(await runs()).toHaveLength(2);
  });
});

test.each([{ text: "Done." }, { calls: [search] }])(
  "a halt after the reply %j spares the same words",
  async (reply) => {
    const { agent, upstream, runs, haltRun, core } = await proxiedAgent();
    upstream.script.push(reply);
    await send(agent, [user("Tidy up")]);
    await core.writer.writeGrouped(agent.name, () => {});
    await haltRun((await runs())[0].name);
    expect(await send(agent, [user("Tidy up")])).toBe("passed");
  },
);

test("a halt's preview counts the other turns, and stops the clock of their holds", async () => {
  const { agent, upstream, runs, haltRun, core } = await proxiedAgent({ tools: { search: { approval: "person" } } });
  const chat = MODEL_CLIENTS[0].open(agent);
  await say(chat, "Hello");
  upstream.script.push({ calls: [search] });
  const asking = say(chat, "Find it");
  await expect.poll(() => core.db.review.count()).toBe(1);
  const [{ name: run }] = await runs();
  const scope = { kind: "run", agent: agent.name, run } as const;
  expect(await previewHalt(core, scope, core.now())).toMatchObject({ otherTurns: 1, childRuns: 0 });
  await haltRun(run);
  expect(await asking).toBe("kill_switch");
  const hold = await core.db.review.findFirstOrThrow();
  expect((await clockOf(core.db, core.now(), hold)).paused).toBe(true);
});

test("the ids of their replies tell twins apart", async () => {
  const { openai, upstream, runs, haltRun } = await proxiedAgent();
  const outputs = ["msg_1", "msg_2"].map((id) => [
    { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Hello." }] },
  ]);
  for (const output of outputs) {
    upstream.script.push(wholeOf({ output }));
    await openai.responses.create({ input: "Hello" });
  }
  await haltRun((await runs())[0].name);
  const goOn = (output) => openai.responses.create({ input: [user("Hello"), ...output, user("Go on")] });
  await expect(goOn(outputs[0])).rejects.toMatchObject({ code: "kill_switch" });
  await goOn(outputs[1]);
});

test("twins that get the same replies and go on at once keep their own budgets", async () => {
  const { agent, core } = await proxiedAgent({ budget: { tokens: 360 } });
  const chats = [1, 2, 3].map(() => MODEL_CLIENTS[0].open(agent));
  for (const n of [1, 2, 3])
    expect(await Promise.all(chats.map((chat) => say(chat, `Page ${n}`)))).toEqual(Array(3).fill("passed"));
  expect(await core.db.conversation.findMany()).toMatchObject(Array(3).fill({ turns: 3, spentTokens: 360 }));
});

test("a halted conversation does not take the place of an older twin by asking twice", async () => {
  const { agent, runs, haltRun } = await proxiedAgent();
  for (const _ of [1, 2]) await send(agent, [user("Hello")]);
  await haltRun((await runs())[1].name);
  for (const text of ["Go on", "Please"])
    expect(await send(agent, [user("Hello"), model("That is all."), user(text)])).toBe("kill_switch");
});

const REPLY = "The report covers three quarters, and sales rose in each.";
test.each([
  ["drops the oldest messages", [user("Second"), model(REPLY), user("Third")]],
  ["keeps other words than it sent", [user("2nd"), model(` ${REPLY}\n`), user("Third")]],
  ["adds a reply of its own", [user("First"), model("That is all."), user("Aside"), model("Made up"), user("Third")]],
  ["rewrites every reply", [user("First"), model("Thought: done"), user("Observation: none")]],
  ["asks again from an earlier point", [user("First"), model("That is all."), user("Instead")]],
])("a client that %s stays in its conversation", async (_name, messages) => {
  const { agent, upstream } = await proxiedAgent({ budget: { tokens: 240 } });
  upstream.script.push({ text: "That is all." }, { text: REPLY });
  await send(agent, [user("First")]);
  await send(agent, [user("First"), model("That is all."), user("Second")]);
  expect([await send(agent, messages), upstream.received.length]).toEqual(["budget_exhausted", 2]);
});

test("examples in a prompt, and runs that a header names, make no conversation", async () => {
  const { agent, core } = await proxiedAgent({ budget: { tokens: 120 } });
  const history = [user("Hello"), model("That is all.")];
  expect(await send(agent, history.slice(0, 1), { "x-checksix-run": "one" })).toBe("passed");
  expect(await send(agent, [...history, user("Go on")], { "x-checksix-run": "two" })).toBe("passed");
  for (const n of [1, 2]) expect(await send(agent, [user("2+2"), model("4"), user(`3+${n}`)])).toBe("passed");
  expect(await core.db.conversation.count()).toBe(0);
});

test("a session of Claude Code is one conversation, whatever its history", async () => {
  const { agent, runs, haltRun } = await proxiedAgent();
  const inSession = (id, text) => send(agent, [user(text)], { "x-claude-code-session-id": id });
  await inSession("a", "Fix the build");
  await haltRun((await runs())[0].name);
  expect([await inSession("a", "A summary so far"), await inSession("b", "Fix the build")]).toEqual([
    "kill_switch",
    "passed",
  ]);
});

test.each([
  ["previous_response_id", { previous_response_id: "resp_1", input: "Go on" }],
  ["a reference to an item", { input: [{ type: "item_reference", id: "msg_1" }, user("Go on")] }],
  ["a compaction", { input: [user("Hi"), { type: "compaction", encrypted_content: "opaque" }, user("Go on")] }],
])("a response that continues by %s stays in its conversation", async (_name, next) => {
  const { openai, upstream } = await proxiedAgent({ budget: { tokens: 100 } });
  const output = [
    { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Hello." }] },
    { type: "compaction", id: "cmp_1", encrypted_content: "opaque" },
  ];
  upstream.script.push(wholeOf({ id: "resp_1", output, usage: { input_tokens: 90, output_tokens: 10 } }));
  await openai.responses.create({ input: "Hello" });
  await expect(openai.responses.create(next)).rejects.toMatchObject({ code: "budget_exhausted" });
});

test.each([
  ["appends", (sent, content) => [...sent, model(content)]],
  ["replaces", (sent, content) => [sent[0], model(content)]],
  ["joins", (sent, content) => [sent[0], model([...(sent[1]?.content ?? []), ...content])]],
])("after a pause_turn, the run goes on for a client that %s the reply", async (_name, resume) => {
  const { agent, upstream, runs, entries } = await proxiedAgent({ budget: { tokens: 1000 } });
  const client = new Anthropic({ baseURL: `${agent.url}/proxy/anthropic`, apiKey: agent.key });
  for (const n of [1, 2, 3, 4, 5]) {
    const searching = { type: "server_tool_use", id: `srv_${n}`, name: "web_search", input: { query: `page ${n}` } };
    const content = n === 1 ? [searching] : [{ type: "text", text: `Reading page ${n}.` }, searching];
    upstream.script.push(
      wholeOf({ content, stop_reason: "pause_turn", usage: { input_tokens: 290, output_tokens: 10 } }),
    );
  }
  const research = async (messages) =>
    research(resume(messages, (await client.messages.create({ model: "m", max_tokens: 9, messages })).content));
  await expect(research([user("Look into it")])).rejects.toThrow(/budget_exhausted/);
  expect(await runs()).toMatchObject([{ spentTokens: 1200 }]);
  expect((await entries("step")).filter(({ leaf }) => leaf.stage === "observe")).toHaveLength(1);
});

test("the cycle limit is for one turn, and a conversation ends at 1,000 turns", async () => {
  const { agent, upstream, core } = await proxiedAgent({ maxCycles: 1 });
  const chat = MODEL_CLIENTS[0].open(agent);
  for (const n of [1, 2]) {
    upstream.script.push({ calls: [search] });
    expect(await say(chat, `Find ${n}`)).toBe("passed");
    chat.result(`call_${n}`, "Found");
    expect(await say(chat)).toBe("passed");
  }
  await core.writer.write(({ db }) => db.conversation.updateMany({ data: { turns: { increment: 997 } } }));
  const outcomes = [await say(chat, "Turn 1,000"), await say(chat, "One more"), await say(chat, "Please")];
  expect([outcomes, upstream.received.length]).toEqual([["passed", "cycle_limit", "cycle_limit"], 5]);
});

test("a result that is still running is observed, and leaves its permit to the last", async () => {
  const { agent, upstream, core, entries } = await proxiedAgent();
  upstream.script.push({ calls: [search] });
  const messages = [user("Find it")];
  const post = async () =>
    messages.push(model((await agent.ok("POST", "/proxy/anthropic/v1/messages", { messages })).content));
  await post();
  const open = [];
  for (const status of ["running", "completed"]) {
    messages.push(user([{ type: "tool_result", tool_use_id: "call_1", content: "Searching", status }]));
    await post();
    open.push(await core.db.permit.count());
  }
  expect([open, await core.db.run.count()]).toEqual([[1, 0], 1]);
  expect((await entries("step")).filter(({ leaf }) => leaf.stage === "act")).toHaveLength(1);
});
