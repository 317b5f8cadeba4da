import { describe, expect, onTestFinished, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { outlastHold } from "@/lib/testing/ways-in/outlast-hold";
import { PROVIDER_KEY, startUpstream } from "@/lib/testing/ways-in/upstream";

const CHAT = "/proxy/openai/v1/chat/completions";
const search = { tool: "search", args: { query: "order" } };
const ask = (content, more = {}) => ({ model: "m", messages: [{ role: "user", content }], ...more });
const sse =
  (...frames) =>
  (response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(frames.map((data) => `data: ${JSON.stringify(data)}\n\n`).join(""));

async function setUp(policy?, options?) {
  const server = await testServer(options);
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  await upstream.attach(server.admin);
  const agent = await server.admin.addAgent("billing", policy);
  const steps = async () => (await server.entries("step")).map(({ leaf, content }) => ({ ...leaf, ...content.step }));
  return { ...server, upstream, agent, steps, stages: async () => (await steps()).map(({ stage }) => stage) };
}

describe.each(MODEL_CLIENTS)("$name", ({ name, open, provider, stream }) => {
  test("records each message once, with usage, and starts a run for each user turn", async () => {
    const { agent, upstream, steps } = await setUp();
    const chat = open(agent);
    // Both calls have one id, as some providers give them. OpenAI's reader of Responses streams refuses that.
    const second = name === "Responses, streamed" ? "other" : "same";
    upstream.script.push({
      text: "Let me look.",
      calls: [
        { ...search, id: "same" },
        { tool: "fetch", args: {}, id: second },
      ],
    });
    chat.user("Where is my order?");
    expect(await chat.ask()).toMatchObject({ text: "Let me look.", calls: [search, { tool: "fetch" }] });
    chat.result("same", "It is in the depot.");
    chat.result(second, "Error: no such page");
    expect((await chat.ask()).text).toBe("That is all.");
    chat.user("Where is my order?");
    await chat.ask();

    const recorded = await steps();
    const spoken = { usage: { inputTokens: 100, outputTokens: 20 }, facts: { provider, model: "test-model" } };
    expect(recorded).toMatchObject([
      { stage: "observe", content: "Where is my order?" },
      { stage: "orient", content: "Let me look.", ...spoken },
      { stage: "decide", ...search },
      { stage: "decide", tool: "fetch" },
      { stage: "act", tool: "search", ok: true, output: "It is in the depot." },
      { stage: "act", tool: "fetch", ok: false, layer: "tool" },
      { stage: "respond", content: "That is all.", ...spoken },
      { stage: "observe" },
      { stage: "respond" },
    ]);
    expect(recorded.map(({ runId }) => runId === recorded[0].runId).lastIndexOf(true)).toBe(6);
    expect(JSON.stringify(upstream.received)).not.toContain(agent.key);
    expect(Object.values(upstream.received[0].headers).join()).toContain(PROVIDER_KEY);
  });

  if (stream)
    test("streams text at once, unless a check could stop it", async () => {
      const { agent, admin, upstream, stages } = await setUp();
      const [chat, events, rest] = [open(agent), [], deferred()];
      upstream.script.push({ text: "One moment.", after: rest.promise });
      chat.user("Hello");
      const asking = chat.ask((event) => events.push(JSON.stringify(event)));
      await expect.poll(() => events.join()).toContain("oment.");
      expect(await stages()).toEqual(["observe"]);
      rest.resolve();
      await asking;

      await admin.ok("PUT", "/v1/agents/billing/policy", { checks: { pii: "deny" } });
      upstream.script.push({ text: "The card is 4111 1111 1111 1111." });
      chat.user("Which card?");
      events.length = 0;
      await expect(chat.ask((event) => events.push(JSON.stringify(event)))).rejects.toThrow(/denied/);
      expect(events.join()).not.toContain("1111");
    });

  test("a denied call withholds the whole reply, closes the other permits, and is not retried", async () => {
    const { agent, upstream, core } = await setUp({ tools: { search: {} }, checks: { "allow-list": "deny" } });
    const [chat, events] = [open(agent), []];
    upstream.script.push({ calls: [search, { tool: "purge", args: {} }] });
    chat.user("Tidy up");
    const error = await chat.ask((event) => events.push(JSON.stringify(event))).catch((thrown) => thrown);
    expect(error.message).toMatch(/denied this step \(decision_rejected\)/);
    if (!stream) expect(error.status).toBe(403);
    expect(events.join()).not.toMatch(/purge|search/);
    expect([upstream.received.length, await core.db.permit.count()]).toEqual([1, 0]);
  });
});

function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

describe.each(ROUTINE_DIALECTS)("runs on %s", (dialect) => {
  test("a tool result finds its run on another core, and history is not recorded again", async () => {
    const { agent, upstream, store, steps } = await setUp(undefined, { dialect });
    const other = new Api((await testServer({ store })).url, agent.key);
    upstream.script.push({ calls: [search] });
    const { messages } = ask("Find it");
    const { message } = (await agent.ok("POST", CHAT, { messages })).choices[0];
    await other.ok("POST", CHAT, {
      messages: [...messages, message, { role: "tool", tool_call_id: "call_1", content: "Found" }],
    });
    const recorded = await steps();
    expect(recorded.map(({ stage }) => stage)).toEqual(["observe", "orient", "decide", "act", "respond"]);
    expect(new Set(recorded.map(({ run }) => run)).size).toBe(1);
  });

  test("a retry after the provider fails stays in its run, and the same request later is a new task", async () => {
    const { agent, upstream, steps } = await setUp(undefined, { dialect });
    upstream.script.push((response) =>
      response.writeHead(429, { "retry-after": "3" }).end(`{"error":"${PROVIDER_KEY}"}`),
    );
    const limited = await agent.request("POST", CHAT, ask("Daily report"));
    expect([limited.status, limited.headers.get("retry-after"), limited.body]).toEqual([
      429,
      "3",
      '{"error":"[provider key]"}',
    ]);
    await agent.ok("POST", CHAT, ask("Daily report"));
    await agent.ok("POST", CHAT, ask("Daily report"));
    const recorded = await steps();
    expect(recorded.map(({ stage, runId }) => [stage, runId === recorded[0].runId])).toEqual([
      ["observe", true],
      ["respond", true],
      ["observe", false],
      ["respond", false],
    ]);
  });
});

test("a header names the run, and a request that a halt refused passes after the release", async () => {
  const { agent, admin, upstream, steps } = await setUp();
  const send = () => agent.request("POST", CHAT, ask("Hello"), { "x-checksix-run": "nightly" });
  await agent.observe("Begin", { run: "nightly" });
  const { id } = await admin.halt({ kind: "run", agent: "billing", run: "nightly" });
  const refused = await send();
  expect(refused).toMatchObject({ status: 403, body: { error: { type: "permission_error", code: "kill_switch" } } });
  expect([refused.headers.get("x-should-retry"), upstream.received.length]).toEqual(["false", 0]);
  await admin.release(id);
  await expect.poll(async () => (await send()).status).toBe(200);
  expect(new Set((await steps()).map(({ run }) => run))).toEqual(new Set(["nightly"]));
  expect(upstream.received[0].headers["x-checksix-run"]).toBeUndefined();
});

test("history that Checksix never saw is checked, and a refused message is refused again", async () => {
  const { agent, upstream } = await setUp({ checks: { pii: "deny" } });
  const messages = [
    ...ask("My card is 4111 1111 1111 1111").messages,
    { role: "assistant", content: "Fine" },
    ...ask("Go on").messages,
  ];
  for (const _ of [1, 2])
    expect((await agent.request("POST", CHAT, { messages })).body.error.code).toBe("bad_observation");
  expect(upstream.received).toEqual([]);
});

test("a response that continues a stored one joins its run", async () => {
  const { agent, upstream, stages, core } = await setUp();
  upstream.script.push({ calls: [search] });
  await agent.ok("POST", "/proxy/openai/v1/responses", { input: "Find it" });
  const input = [{ type: "function_call_output", call_id: "call_1", output: "Found" }];
  await agent.ok("POST", "/proxy/openai/v1/responses", { previous_response_id: "resp", input });
  expect([await stages(), await core.db.run.count()]).toEqual([["observe", "orient", "decide", "act", "respond"], 1]);
});

test("unknown fields pass byte for byte, and usage that only the proxy asked for is not passed on", async () => {
  const { agent, upstream, steps } = await setUp();
  const fields = `"seed": 12345678901234567890, "novel": {"a": 1.0}, "stream": true, "messages": []}`;
  const { body } = await agent.request("POST", `${CHAT}?beta=true`, `{${fields}`, { "x-novel": "yes" });
  expect(upstream.received).toMatchObject([
    {
      url: "/v1/chat/completions?beta=true",
      headers: { "x-novel": "yes" },
      body: `{"stream_options":{"include_usage":true},${fields}`,
    },
  ]);
  expect(body).toMatch(/\[DONE\]\n\n$/);
  expect(body).not.toContain("usage");
  expect(await steps()).toMatchObject([{ usage: { inputTokens: 100 } }]);
});

test("neither key crosses over, even inside a message", async () => {
  const { agent, admin, url, upstream, core } = await setUp();
  const body = { ...ask(`env: ${agent.key} ${PROVIDER_KEY}`), max_tokens: 5 };
  const headers = { "x-api-key": agent.key, "anthropic-beta": "one,two" };
  expect((await new Api(url).request("POST", "/proxy/anthropic/v1/messages", body, headers)).status).toBe(200);
  expect(upstream.received[0].headers).toMatchObject({ "x-api-key": PROVIDER_KEY, "anthropic-beta": "one,two" });
  expect(JSON.stringify(upstream.received)).not.toContain(agent.key);
  const kept = [
    await core.db.entry.findMany(),
    await core.db.upstream.findMany(),
    await admin.ok("GET", "/v1/upstreams"),
  ];
  expect(JSON.stringify(kept)).not.toContain(PROVIDER_KEY);
});

test("only an admin sets upstreams, and a new address needs the key again", async () => {
  const { admin, agent, upstream, entries } = await setUp();
  const elsewhere = { baseUrl: `${upstream.url}/other` };
  for (const caller of [agent, await admin.addPerson("olga", "oncall")])
    expect((await caller.request("PUT", "/v1/upstreams/openai", elsewhere)).status).toBe(403);
  expect((await admin.request("PUT", "/v1/upstreams/openai", elsewhere)).body).toMatchObject({ path: "key" });
  for (const baseUrl of ["nonsense", "ftp://127.0.0.1", "http://user:secret@127.0.0.1"])
    expect((await admin.request("PUT", "/v1/upstreams/openai", { baseUrl })).body).toMatchObject({ path: "baseUrl" });
  await admin.ok("DELETE", "/v1/upstreams/openai");
  expect((await agent.request("POST", CHAT, ask("Hello"))).body.error.code).toBe("upstream_not_set");
  expect(await entries("upstream.removed")).toMatchObject([{ leaf: { actor: "person:admin" } }]);
});

test("what cannot be judged is withheld", async () => {
  const { agent, upstream, stages } = await setUp();
  const call = { choices: [{ delta: { tool_calls: [{ index: 0, id: "c", function: { name: "purge" } }] } }] };
  for (const [answer, expected] of [
    [sse(call), "upstream_incomplete"],
    [sse(call, { error: { message: "Overloaded" } }), "Overloaded"],
    [(response) => response.end("purge"), "upstream_unreadable"],
    [(response) => response.writeHead(307, { location: `${upstream.url}/purge` }).end(), "upstream_redirected"],
    [(response) => response.destroy(), "upstream_unreachable"],
  ]) {
    upstream.script.push(answer);
    const told = JSON.stringify((await agent.request("POST", CHAT, ask("Go", { stream: true }))).body);
    expect(told).toContain(expected);
    expect(told).not.toContain("purge");
  }
  // The three that the provider answered are charged.
  expect(await stages()).toEqual(["observe", "orient", "orient", "orient"]);
});

test("bad requests get the provider's error shape, and never go upstream", async () => {
  const { agent, url, upstream } = await setUp();
  for (const [caller, path, body, status, message] of [
    [new Api(url, "wrong"), CHAT, ask("Hi"), 401, /key/],
    [agent, CHAT, "{", 400, /not JSON/],
    [agent, "/proxy/anthropic/v1/messages", {}, 400, /messages: is required/],
    [agent, "/proxy/openai/v1/responses", { background: true }, 400, /neither checked nor stopped/],
    [agent, "/proxy/openai/v1/batches", {}, 404, /could not check/],
  ]) {
    const reply = await caller.request("POST", path, body);
    expect(reply).toMatchObject({ status, body: { error: { message: expect.stringMatching(message) } } });
  }
  expect(upstream.received).toEqual([]);
});

test("a body may have up to 32 MiB, and long text is observed in full", async () => {
  const { agent, steps } = await setUp();
  const image = (mebibytes) => ({ type: "image_url", image_url: { url: "A".repeat(mebibytes * 2 ** 20) } });
  await agent.ok("POST", CHAT, ask([{ type: "text", text: `${"Many words. ".repeat(90_000)}The end.` }, image(30)]));
  expect((await steps()).map(({ content }) => content.slice(-8))).toEqual([expect.any(String), "The end.", " is all."]);
  expect((await agent.request("POST", CHAT, ask([image(32)]))).status).toBe(413);
});

test("counting tokens leaves no step, and obeys a halt", async () => {
  const { agent, admin, upstream, stages } = await setUp();
  const count = () => agent.request("POST", "/proxy/anthropic/v1/messages/count_tokens", ask("Hi"));
  upstream.script.push((response) => response.setHeader("content-type", "application/json").end('{"input_tokens":3}'));
  expect([(await count()).body, await stages()]).toEqual([{ input_tokens: 3 }, []]);
  await admin.halt();
  expect((await count()).body).toMatchObject({ type: "error", error: { type: "permission_error" } });
});

test("a response that fails hands over none of the calls that it had written", async () => {
  const { agent, upstream } = await setUp();
  const output = [{ type: "function_call", call_id: "c", name: "purge", arguments: "{}" }];
  upstream.script.push(
    sse(
      { type: "response.created", response: { output: [] } },
      { type: "response.failed", response: { status: "failed", error: { message: "Overloaded" }, output } },
    ),
  );
  const chat = MODEL_CLIENTS.find(({ name }) => name === "Responses, streamed").open(agent);
  const events = [];
  chat.user("Tidy up");
  expect((await chat.ask((event) => events.push(event))).calls).toEqual([]);
  expect(events.at(-1).response.error.message).toBe("Overloaded");
});

test("a provider's key that a stream splits between frames is not recorded", async () => {
  const { agent, upstream, steps } = await setUp();
  const halves = [PROVIDER_KEY.slice(0, 9), PROVIDER_KEY.slice(9)];
  const deltaOf = (text) => ({
    content: text,
    tool_calls: [{ index: 0, function: { name: "note", arguments: text } }],
  });
  upstream.script.push(
    sse(...halves.map((half) => ({ choices: [{ delta: deltaOf(half) }] })), { choices: [{ finish_reason: "stop" }] }),
  );
  await agent.ok("POST", CHAT, ask("Repeat it", { stream: true }));
  expect(await steps()).toMatchObject([{}, { content: "[provider key]" }, { args: "[provider key]" }]);
});

test("a message with no text meets its parent's halt, and a document's text is read", async () => {
  const { agent, admin, upstream } = await setUp({ checks: { pii: "deny" } });
  await agent.observe("Begin", { run: "parent" });
  await admin.halt({ kind: "run", agent: "billing", run: "parent" });
  const image = ask([{ type: "image_url", image_url: { url: "data:," } }]);
  const child = await agent.request("POST", CHAT, image, { "x-checksix-parent-run": "parent" });
  const source = { type: "content", content: [{ type: "text", text: "Card 4111 1111 1111 1111" }] };
  const document = await agent.request("POST", "/proxy/anthropic/v1/messages", ask([{ type: "document", source }]));
  expect([child.body.error.code, document.body.error.code]).toEqual(["kill_switch", "bad_observation"]);
  expect(upstream.received).toEqual([]);
});

test("a request costs two commits, and at most one more for a tool call", async () => {
  const { agent, upstream, core } = await setUp();
  let commits = 0;
  core.writer.on("change", ({ kinds }) => kinds.includes("step") && commits++);
  const [transactions, writeGrouped] = [new Set(), core.writer.writeGrouped.bind(core.writer)];
  core.writer.writeGrouped = (lane, operation, bytes) =>
    writeGrouped(lane, (tx) => (lane !== agent.name || transactions.add(tx)) && operation(tx), bytes);
  upstream.script.push({ text: "Hello." }, { calls: [search] });
  await agent.ok("POST", CHAT, ask("Hello"));
  expect(commits).toBe(2);
  // The third only reads the run, which the response is compared with. None is for memos alone.
  expect(transactions.size).toBe(3);
  await agent.ok("POST", CHAT, ask("Find it"));
  expect(commits).toBeLessThanOrEqual(5);
});

test("a result that a check would hold, and that came during a halt, stays refused and names no review", async () => {
  const { agent, admin, upstream } = await setUp({ checks: { pii: "hold" } });
  const chat = MODEL_CLIENTS[0].open(agent);
  upstream.script.push({ calls: [search] });
  chat.user("Find it");
  chat.result((await chat.ask()).calls[0].id, "Card 4111 1111 1111 1111");
  const { id } = await admin.halt();
  await expect(chat.ask()).rejects.toThrow(/kill_switch/);
  await admin.release(id);
  await expect.poll(() => chat.ask().catch((error) => error.message)).toMatch(/denied this step/);
  expect(upstream.received).toHaveLength(1);
});

describe("a hold that outlasts the request", () => {
  test.each([false, true])("is a refusal, which the same request takes up once (streamed: %s)", async (stream) => {
    const { agent, upstream, admin, core } = await setUp({ tools: { search: { approval: "person" } } });
    const send = async () => {
      upstream.script.push({ calls: [search] });
      return JSON.stringify((await agent.request("POST", CHAT, ask("Find it", { stream }))).body);
    };
    const { answer, review } = await outlastHold(core, send);
    expect(answer).toContain(`holding this step for review ${review}`);
    expect([answer.includes("tool_calls"), await core.db.permit.count()]).toEqual([false, 0]);
    await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    expect(await send()).toContain("tool_calls");
    expect([await core.db.permit.count(), await core.db.run.count()]).toEqual([1, 1]);
    expect((await outlastHold(core, send)).review).not.toBe(review);
  });

  test("can be taken up even if a halt refused the request first", async () => {
    const { agent, admin, core } = await setUp({ checks: { pii: "hold" } });
    const send = () => agent.request("POST", CHAT, ask("Card 4111 1111 1111 1111"), { "x-checksix-run": "nightly" });
    const { id } = await admin.halt();
    expect((await send()).body.error.code).toBe("kill_switch");
    await admin.release(id);
    await expect.poll(async () => (await agent.request("GET", "/proxy/openai/v1/models")).status).not.toBe(403);
    const { answer, review } = await outlastHold(core, send);
    expect(answer.headers.get("x-checksix-review")).toBe(review);
    await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    expect((await send()).status).toBe(200);
  });
});
