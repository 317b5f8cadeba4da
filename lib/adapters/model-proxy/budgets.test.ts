import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { outlastHold } from "@/lib/testing/ways-in/outlast-hold";
import { NEVER, proxiedAgent } from "@/lib/testing/ways-in/proxied";
import { wholeOf } from "@/lib/testing/ways-in/upstream";

const CHAT = "/proxy/openai/v1/chat/completions";
const IN_RUN = { headers: { "x-checksix-run": "nightly" } };
const ask = (content, more = {}) => ({ model: "gpt-4o", messages: [{ role: "user", content }], ...more });
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const streaming = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
const codeOf = (asking) =>
  asking.then(
    () => "passed",
    (error) => error.code ?? error.message,
  );
/** 1,001 tokens in o200k. */
const LONG = "The quick brown fox jumps over the lazy dog. ".repeat(100);

const hidden = JSON.parse(fixture("hidden-tokens.json"));
const hiddenInStream = (response) => {
  const choices = hidden.choices.map(({ message, ...choice }) => ({ ...choice, delta: message }));
  streaming(response).end(`data: ${JSON.stringify({ ...hidden, choices })}\n\ndata: [DONE]\n\n`);
};

test.each([false, true])("tokens that show only in the total are charged (streamed: %s)", async (stream) => {
  const { openai, upstream, charged } = await proxiedAgent({ budget: { tokens: 1000 } });
  upstream.script.push(...Array(3).fill(stream ? hiddenInStream : wholeOf(hidden)));
  const { completions } = openai.chat;
  const complete = (body) => (stream ? completions.stream(body, IN_RUN).done() : completions.create(body, IN_RUN));
  const codes = [];
  for (const n of [1, 2, 3]) codes.push(await codeOf(complete(ask(`Question ${n}`))));
  expect(codes).toEqual(["passed", "budget_exhausted", "budget_exhausted"]);
  expect((await charged()).map(({ usage, facts }) => [usage.tokens, facts.usageEstimated])).toEqual([
    [925, undefined],
    [925, undefined],
  ]);
});

test("streams that the client cuts spend the budget as whole ones do, and are marked as estimates", async () => {
  const { openai, upstream, charged, runs } = await proxiedAgent({ budget: { tokens: 2500 } });
  const opening = `${fixture("cut-stream.sse").split("\n\n", 2).join("\n\n")}\n\n`;
  upstream.script.push(...Array(12).fill((response) => streaming(response).write(opening)));
  const hangUp = async (n) => {
    for await (const chunk of await openai.chat.completions.create(ask(`${n}. ${LONG}`, { stream: true }), IN_RUN))
      if (chunk.choices[0].delta.content) break;
  };
  const codes = [];
  for (let n = 0; n < 12; n++) codes.push(await codeOf(hangUp(n)));
  expect(codes).toEqual([...Array(3).fill("passed"), ...Array(9).fill("budget_exhausted")]);
  for (const { usage, facts, stage } of await charged()) {
    expect(Math.abs(usage.tokens - 1004)).toBeLessThan(100);
    expect(stage).toBe("respond");
    expect([facts.usageEstimated, usage.microUsd > 0]).toEqual([true, true]);
  }
  const [{ spentTokens, estimatedTokens }] = await runs();
  expect(estimatedTokens).toBe(spentTokens);
});

test.each([
  ["a run's tokens", { budget: { tokens: 2500 } }, IN_RUN],
  ["a run's dollars", { budget: { usd: 0.0025 }, prices: { "*": { input: 1, output: 1 } } }, IN_RUN],
  ["a day's tokens", { dailyBudget: { tokens: 2500 } }, {}],
])("requests that are sent at once cannot all spend the last of %s", async (_name, policy, options) => {
  const { openai, upstream } = await proxiedAgent(policy);
  const usage = { prompt_tokens: 1000, completion_tokens: 5 };
  upstream.script.push(...Array(12).fill(wholeOf({ choices: [{ message: { content: "Hello." } }], usage })));
  const asking = Array.from({ length: 12 }, (_, n) => openai.chat.completions.create(ask(`${n}. ${LONG}`), options));
  const codes = await Promise.all(asking.map(codeOf));
  expect([upstream.received.length, new Set(codes)]).toEqual([3, new Set(["passed", "budget_exhausted"])]);
});

test("a request that waited for others goes out if they cost less than was estimated", async () => {
  const { openai } = await proxiedAgent({ budget: { tokens: 900 } });
  const asking = [1, 2, 3].map((n) => codeOf(openai.chat.completions.create(ask(`${n}. ${LONG}`), IN_RUN)));
  expect(await Promise.all(asking)).toEqual(Array(3).fill("passed"));
});

test("Anthropic's compaction and an hour's cache are charged", async () => {
  const prices = { m: { input: 1, output: 2, cacheWrite: 3, cacheWriteHour: 5 } };
  const { agent, upstream, charged } = await proxiedAgent({ prices });
  const last = { input_tokens: 100, output_tokens: 10, cache_creation_input_tokens: 30 };
  const iterations = [
    { type: "compaction", input_tokens: 9000, output_tokens: 500 },
    { type: "message", ...last },
  ];
  const usage = { ...last, cache_creation: { ephemeral_1h_input_tokens: 20 }, iterations };
  upstream.script.push(wholeOf({ model: "m", content: [{ type: "text", text: "Hello." }], usage }));
  await agent.ok("POST", "/proxy/anthropic/v1/messages", ask("Go on"));
  expect(await charged()).toMatchObject([{ usage: { tokens: 9640, microUsd: 9100 + 510 * 2 + 10 * 3 + 20 * 5 } }]);
});

describe.each(MODEL_CLIENTS)("$name", ({ open, stream, provider }) => {
  test("a reply that a halt cuts is charged", async () => {
    const { agent, admin, upstream, charged } = await proxiedAgent();
    const [chat, events] = [open(agent), []];
    upstream.script.push({ text: "One moment.", after: NEVER });
    chat.user(LONG);
    const asking = chat.ask((event) => events.push(JSON.stringify(event))).catch((error) => error.message);
    await expect.poll(() => (stream ? events.join().includes("oment.") : upstream.received.length > 0)).toBe(true);
    await admin.halt();
    expect(await asking).toContain("kill_switch");
    await expect.poll(charged).toMatchObject([{ facts: { usageEstimated: true } }]);
    // Anthropic and Gemini give the input at the start of a stream, and the mock says 100.
    const input = stream && /anthropic|gemini/.test(provider) ? 100 : 1000;
    expect((await charged())[0].usage.tokens / input).toSatisfy((ratio) => ratio > 1 && ratio < 1.1);
  });
});

test.each([
  ["reports no usage", wholeOf({ choices: [{ message: { content: "Hello." } }] })],
  ["is not JSON", (response) => response.end("Hello.")],
  ["is an error with the status 200", wholeOf({ error: { message: "Overloaded" } })],
  ["ends in an error event", (response) => streaming(response).end('data: {"error":{"message":"Overloaded"}}\n\n')],
  ["breaks off", (response) => streaming(response).write(": ping\n\n", () => response.destroy())],
  ["names a model that no step can", wholeOf({ model: "a\0b", choices: [{ message: { content: "Hello." } }] })],
])("a reply that %s is estimated", async (_name, answer) => {
  const { agent, upstream, charged } = await proxiedAgent();
  upstream.script.push(answer);
  await agent.request("POST", CHAT, ask(LONG));
  expect(await charged()).toMatchObject([
    { facts: { usageEstimated: true }, usage: { tokens: expect.closeTo(1050, -2) } },
  ]);
});

test("a request that the provider refuses costs nothing, and an image is not charged by its bytes", async () => {
  const { agent, upstream, charged } = await proxiedAgent();
  upstream.script.push((response) => response.writeHead(429).end("{}"), wholeOf({ choices: [] }));
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"Ab1".repeat(300_000)}` } };
  for (const _ of [1, 2]) await agent.request("POST", CHAT, ask([image], { seed: 1234567890123456701n }));
  expect(await charged()).toMatchObject([{ usage: { tokens: expect.closeTo(1520, -2) } }]);
});

test("a reply that is denied or held is charged each time", async () => {
  const { agent, upstream, charged, core } = await proxiedAgent({
    tools: { refund: { approval: "person" } },
    checks: { "allow-list": "deny" },
  });
  upstream.script.push(...["purge", "refund"].map((tool) => ({ calls: [{ tool, args: {} }] })));
  expect((await agent.request("POST", CHAT, ask("Purge"))).status).toBe(403);
  await outlastHold(core, () => agent.request("POST", CHAT, ask("Refund")));
  expect((await charged()).map(({ usage }) => usage.tokens)).toEqual([120, 120]);
});

test("the estimate of a continued response counts the history that the provider keeps", async () => {
  const { openai, upstream, charged } = await proxiedAgent();
  upstream.script.push(wholeOf({ id: "resp_1", output: [], usage: { input_tokens: 5000, output_tokens: 1000 } }));
  upstream.script.push(wholeOf({ id: "resp_2", output: [] }));
  await openai.responses.create({ input: "Read this." }, IN_RUN);
  await openai.responses.create({ input: "Go on.", previous_response_id: "resp_1" }, IN_RUN);
  expect((await charged())[1].usage.tokens).toBeCloseTo(6000, -2);
});

test("a budget that only denies still keeps a repeated request from the model", async () => {
  const { agent, upstream } = await proxiedAgent({ budget: { tokens: 200 }, checks: { budget: "deny" } });
  const chat = MODEL_CLIENTS[0].open(agent);
  upstream.script.push({ calls: [{ tool: "search", args: {} }] });
  chat.user("Find it");
  chat.result((await chat.ask()).calls[0].id, "Found");
  for (const _ of [1, 2, 3]) await expect(chat.ask()).rejects.toThrow(/denied this step \(budget_exhausted\)/);
  expect(upstream.received).toHaveLength(2);
});

test("a child is kept from the model once its parent's budget is spent", async () => {
  const { agent, upstream } = await proxiedAgent({ budget: { tokens: 240 } });
  await agent.observe("Begin", { run: "parent" });
  const statuses = [];
  for (const n of [1, 2, 3, 4])
    statuses.push((await agent.request("POST", CHAT, ask(`Task ${n}`), { "x-checksix-parent-run": "parent" })).status);
  expect([statuses, upstream.received.length]).toEqual([[200, 200, 403, 403], 2]);
});

describe("embeddings", () => {
  const model = "text-embedding-3-small";
  const vectors = (usage?) => wholeOf({ model, data: [{ index: 0, embedding: [0.5] }], usage });
  const embed = (openai, input, options?) =>
    openai.embeddings.create({ model, input, encoding_format: "float" }, options);

  test("are priced, and stop with the day's budget", async () => {
    const { openai, upstream, charged, entries } = await proxiedAgent({ dailyBudget: { tokens: 1000 } });
    upstream.script.push(vectors({ prompt_tokens: 1000, total_tokens: 1000 }));
    expect((await embed(openai, "A private page")).data[0].embedding).toEqual([0.5]);
    expect(await codeOf(embed(openai, "Another page"))).toBe("budget_exhausted");
    expect([upstream.received.length, await charged()]).toMatchObject([1, [{ usage: { tokens: 1000, microUsd: 20 } }]]);
    expect(JSON.stringify(await entries("step"))).not.toContain("private");
  });

  test("count against a named run, are estimated if need be, and obey its halt", async () => {
    const { openai, upstream, runs, haltRun } = await proxiedAgent();
    upstream.script.push(vectors());
    await embed(openai, [Array(500).fill(7)], IN_RUN);
    expect(await runs()).toMatchObject([
      { name: "nightly", outcome: "proceed", estimatedTokens: expect.closeTo(520, -2) },
    ]);
    await haltRun("nightly");
    expect(await codeOf(embed(openai, "A page", IN_RUN))).toBe("kill_switch");
  });
});

test("a compaction passes whole, is charged to its run, and obeys a halt", async () => {
  const { openai, admin, upstream, runs } = await proxiedAgent();
  const compact = () => openai.responses.compact({ model: "gpt-5", input: "Plan the move." }, IN_RUN);
  upstream.script.push(wholeOf(fixture("compact.json")));
  expect(await compact()).toEqual(JSON.parse(fixture("compact.json")));
  expect(await runs()).toMatchObject([{ name: "nightly", spentTokens: 1000, outcome: "proceed" }]);
  await admin.halt();
  await expect(compact()).rejects.toMatchObject({ status: 403 });
  expect(upstream.received.map(({ url }) => url)).toEqual(["/v1/responses/compact"]);
});

test("one model can be looked up, by an id that stays within that route", async () => {
  const { openai, agent, upstream } = await proxiedAgent();
  upstream.script.push(...Array(2).fill(wholeOf({ id: "found" })));
  expect((await openai.models.retrieve("acme/large:1.5")).id).toBe("found");
  await agent.ok("GET", "/proxy/anthropic/v1/models/claude");
  for (const id of ["..%2Ffiles", "..%5Cfiles"])
    expect((await agent.request("GET", `/proxy/openai/v1/models/${id}`)).status).toBe(400);
  expect(upstream.received.map(({ url }) => url)).toEqual(["/v1/models/acme%2Flarge:1.5", "/v1/models/claude"]);
});

describe("stored conversations", () => {
  const call = (id, name) => ({ type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: "{}" });
  const said = (id, text) => ({ type: "message", id, role: "assistant", content: [{ type: "output_text", text }] });

  test("pass, with their items checked, unless a halt is in force", async () => {
    const { openai, admin, upstream } = await proxiedAgent({ checks: { pii: "deny" } });
    const { conversations } = openai;
    upstream.script.push(...Array(4).fill(wholeOf({ id: "conv_1" })));
    const { id } = await conversations.create();
    await conversations.update(id, { metadata: { topic: "moving" } });
    await conversations.retrieve(id);
    await conversations.delete(id);
    const items = [{ role: "user", content: "Card 4111 1111 1111 1111" }];
    expect(await codeOf(conversations.create({ items }))).toBe("bad_observation");
    expect(await codeOf(conversations.items.create(id, { items }))).toBe("bad_observation");
    await admin.halt();
    expect(await codeOf(conversations.create())).toBe("kill_switch");
    expect(upstream.received).toHaveLength(4);
  });

  test("hand back nothing of a reply that was withheld", async () => {
    const { openai, upstream } = await proxiedAgent({ tools: { search: {} }, checks: { "allow-list": "deny" } });
    const delivered = [said("msg_1", "Looking."), call("c1", "search")];
    const withheld = [said("msg_2", "Purging."), call("c2", "purge")];
    upstream.script.push(wholeOf({ id: "r1", output: delivered }), wholeOf({ id: "r2", output: withheld }));
    upstream.script.push(wholeOf({ data: [...delivered, ...withheld, call("c3", "unseen")] }), wholeOf(withheld[1]));
    await openai.responses.create({ conversation: "conv_1", input: "Find it" });
    await expect(openai.responses.create({ conversation: "conv_1", input: "Purge it" })).rejects.toThrow(/denied/);
    expect((await openai.conversations.items.list("conv_1")).data).toEqual(delivered);
    expect(await codeOf(openai.conversations.items.retrieve("fc_c2", { conversation_id: "conv_1" }))).toBe(
      "item_withheld",
    );
  });

  test("share a budget and a halt with the responses made in them", async () => {
    const { openai, upstream, runs, haltRun } = await proxiedAgent({ budget: { tokens: 200 } });
    upstream.script.push(wholeOf({ id: "conv_1" }));
    const { id } = await openai.conversations.create({ items: [{ role: "user", content: "I am moving." }] });
    const turn = (input) => codeOf(openai.responses.create({ conversation: { id }, input }));
    expect([await turn("When?"), await turn("Where?")]).toEqual(["passed", "budget_exhausted"]);
    await haltRun((await runs())[0].name);
    expect(await codeOf(openai.conversations.items.list(id))).toBe("kill_switch");
  });
});

test.each([
  ["budget", { budget: { tokens: 120 } }],
  ["daily-budget", { dailyBudget: { tokens: 120 } }],
])("a spent %s that holds asks a person once for each request and its reply", async (check, limit) => {
  const { admin, agent, core, upstream } = await proxiedAgent({ ...limit, checks: { [check]: "hold" } });
  const openHold = () => core.db.review.findFirst({ where: { kind: "hold", state: "open" } });
  await agent.request("POST", CHAT, ask("First"), IN_RUN.headers);
  for (const sent of [1, 2]) {
    const asking = agent.request("POST", CHAT, ask(`Next ${sent}`), IN_RUN.headers);
    await expect.poll(openHold).toBeTruthy();
    expect(upstream.received).toHaveLength(sent);
    await admin.ok("POST", `/v1/reviews/${(await openHold()).id}/decision`, { decision: "approve" });
    expect((await asking).status).toBe(200);
  }
});
