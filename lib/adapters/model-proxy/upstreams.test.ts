// Which upstream serves a request, what Azure's and Gemini's protocols add, and what shows when an upstream fails.
import { GoogleGenAI } from "@google/genai";
import OpenAI, { AzureOpenAI } from "openai";
import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { GEMINI } from "@/lib/testing/ways-in/assemble";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { proxiedAgent } from "@/lib/testing/ways-in/proxied";
import { frameOf, PROVIDER_KEY, wholeOf } from "@/lib/testing/ways-in/upstream";

const CHAT = "/proxy/openai/v1/chat/completions";
const messages = [{ role: "user", content: "Hello" }];
const streamOf =
  (...frames) =>
  (to) =>
    to.writeHead(200, { "content-type": "text/event-stream" }).end(frames.map(frameOf).join(""));

test("the most specific glob among the upstreams that an agent's tags allow serves a request", async () => {
  const { admin, agent, upstream, entries } = await proxiedAgent();
  const add = (name, serves) =>
    admin.ok("PUT", `/v1/upstreams/${name}`, {
      protocol: "openai",
      baseUrl: `${upstream.url}/v1`,
      key: `key-of-${name}`,
      provider: name,
      ...serves,
    });
  await add("llamas", { models: ["llama-*"] });
  await add("small", { models: ["llama-3-*", "phi"] });
  await add("zurich", { tags: ["eu"] });
  await add("private", { models: ["phi"], tags: ["eu", "legal"] });
  const european = await admin.addAgent("european", undefined, ["eu"]);
  async function servedBy(as, model, path = CHAT) {
    const { status, body } = await as.request("POST", path, {
      model,
      messages: [{ role: "user", content: "key-of-small" }],
    });
    return status === 403 ? body.error.message : upstream.received.at(-1).headers.authorization.slice("Bearer ".length);
  }
  const served = [];
  for (const as of [agent, european])
    for (const model of ["llama-2", "llama-3-8b", "phi", "gpt-5", "constructor"])
      served.push(await servedBy(as, model));
  expect(served.map((key) => key.replace("key-of-", ""))).toEqual([
    ...["llamas", "small", "small", PROVIDER_KEY, PROVIDER_KEY],
    ...["llamas", "small", "private", "zurich", "zurich"],
  ]);
  const steps = await entries("step");
  expect([steps[0].content.step.content, steps[1].leaf.facts.provider]).toEqual(["[provider key]", "llamas"]);
  expect(await servedBy(agent, "llama-2", "/proxy/openai/v1/responses/input_tokens")).toBe("key-of-llamas");

  await admin.ok("DELETE", "/v1/upstreams/openai");
  expect(await servedBy(agent, "gpt-5")).toMatch(/^No openai upstream serves the model "gpt-5"/);
  await admin.ok("PUT", "/v1/agents/billing/tags", { tags: ["eu"] });
  expect(await servedBy(agent, "gpt-5")).toBe("key-of-zurich");
  expect(await admin.request("PUT", "/v1/upstreams/other", { baseUrl: upstream.url })).toMatchObject({
    status: 400,
    body: { path: "protocol" },
  });
});

test("Azure's dated and v1 APIs go to their deployments, with the key in api-key", async () => {
  const { url, admin, agent, upstream, charged } = await proxiedAgent();
  await admin.ok("PUT", "/v1/upstreams/east", {
    protocol: "azure",
    baseUrl: `${upstream.url}/openai/v1/`,
    key: "key-of-east",
    models: ["chat-*"],
  });
  const dated = new AzureOpenAI({
    endpoint: `${url}/proxy/azure`,
    apiKey: agent.key,
    apiVersion: "2024-10-21",
    deployment: "chat-east",
  });
  const filtered = (choices) => ({ id: "", model: "", choices });
  upstream.script.push(
    streamOf(
      filtered([]),
      { model: "gpt-5", choices: [{ index: 0, delta: { content: "Hi" }, finish_reason: "stop" }] },
      filtered([{ index: 0, finish_reason: null, content_filter_results: {} }]),
      "[DONE]",
    ),
  );
  const chunks = [];
  for await (const chunk of await dated.chat.completions.create({ model: "", messages, stream: true }))
    chunks.push(chunk);
  expect([chunks.length, (await charged())[0].facts]).toMatchObject([3, { provider: "azure", model: "gpt-5" }]);
  await dated.responses.create({ model: "other", input: "Hello" });
  const current = new OpenAI({ baseURL: `${url}/proxy/azure/openai/v1`, apiKey: agent.key });
  await current.chat.completions.create({ model: "chat-west", messages });
  expect(upstream.received.map(({ url, headers }) => [url, headers["api-key"], headers.authorization])).toEqual([
    ["/openai/deployments/chat-east/chat/completions?api-version=2024-10-21", "key-of-east", undefined],
    ["/openai/responses?api-version=2024-10-21", PROVIDER_KEY, undefined],
    ["/openai/v1/chat/completions", "key-of-east", undefined],
  ]);
  const astray = await agent.request("POST", "/proxy/azure/openai/deployments/a%2Fcompletions%3F/chat/completions", {
    messages,
  });
  expect([astray.status, upstream.received.length]).toEqual([400, 3]);
});

test("Gemini's client runs its own loop of calls, and hears of a refusal in mid-stream", async () => {
  const { url, agent, upstream, entries, core } = await proxiedAgent({
    tools: { search: {} },
    checks: { "allow-list": "deny" },
  });
  const { models } = new GoogleGenAI({ apiKey: agent.key, httpOptions: { baseUrl: `${url}/proxy/gemini` } });
  const search = {
    tool: async () => ({ functionDeclarations: [{ name: "search" }] }),
    callTool: async (calls) =>
      calls.map(({ name, args }) => ({ functionResponse: { name, response: { result: `Found ${args.q}` } } })),
  };
  const asking = { model: "gemini-2.5-pro", contents: "Look", config: { tools: [search] } };
  upstream.script.push({ calls: [{ tool: "search", args: { q: "a" } }] });
  expect((await models.generateContent(asking)).text).toBe("That is all.");
  expect((await entries("step")).map(({ leaf, content }) => content.step.output ?? leaf.stage)).toEqual([
    "observe",
    "orient",
    "decide",
    "Found a",
    "respond",
  ]);
  expect(upstream.received[0]).toMatchObject({
    url: "/v1beta/models/gemini-2.5-pro:generateContent",
    headers: { "x-goog-api-key": PROVIDER_KEY },
  });

  upstream.script.push({ text: "Tidying.", calls: [{ tool: "purge", args: {} }] });
  const read = async () => {
    for await (const _ of await models.generateContentStream({ ...asking, contents: "Tidy up" }));
  };
  await expect(read()).rejects.toMatchObject({ status: 403, message: expect.stringContaining("Checksix denied") });
  expect(await core.db.permit.count()).toBe(0);
});

test("Gemini's calls have no ids, yet the same call in two conversations at once closes its own permit", async () => {
  const { agent, upstream, core } = await proxiedAgent();
  const chats = [1, 2].map(() => MODEL_CLIENTS.find(({ name }) => name === "Gemini").open(agent));
  for (const chat of chats) {
    upstream.script.push({ calls: [{ tool: "next_ticket", args: {} }] });
    chat.user("Take a ticket");
    await chat.ask();
  }
  for (const chat of chats) {
    chat.result("", "Ticket 7");
    await chat.ask();
  }
  expect([await core.db.permit.count(), await core.db.run.count()]).toEqual([0, 2]);
});

test("Gemini's other spellings are read, what cannot be checked is refused, and no key crosses over", async () => {
  const { url, agent, upstream } = await proxiedAgent({ checks: { pii: "deny" } });
  const ask = (contents, path = GEMINI.path) =>
    new Api(url).request("POST", `${path}?key=${agent.key}&alt=json`, { contents });
  const hello = { parts: { text: "Hello" } };
  const saying = (parts, finishReason?) => ({ candidates: [{ content: { parts }, finishReason }] });
  const card = { function_response: { name: "find", response: { card: "4111 1111 1111 1111" } } };
  expect((await ask([{ role: "function", parts: [card] }])).body.error).toMatchObject({
    code: 403,
    status: "PERMISSION_DENIED",
  });
  for (const action of ["batchGenerateContent", "predict%23:generateContent"])
    expect((await ask(hello, `/proxy/gemini/v1beta/models/m:${action}`)).status).toBeGreaterThanOrEqual(400);
  expect(upstream.received).toEqual([]);

  upstream.script.push(
    wholeOf(saying([{ novelAction: { run: "purge" } }], "STOP")),
    wholeOf({ promptFeedback: { blockReason: "SAFETY" } }),
    wholeOf([saying([{ text: "One " }]), saying([{ text: "list" }], "STOP")]),
    streamOf(saying([{ text: PROVIDER_KEY.slice(0, 9) }]), saying([{ text: PROVIDER_KEY.slice(9) }], "STOP")),
  );
  expect((await ask(hello)).body.error.details[0].reason).toBe("upstream_unreadable");
  expect([(await ask(hello)).status, (await ask(hello)).body.length]).toEqual([200, 2]);
  expect((await ask(hello)).body).not.toMatch(/provider-|for-tests/);
  expect(upstream.received[0].url).toMatch(/:generateContent\?alt=json$/);
});

test("a call that fails shows on its run, with the provider's words masked", async () => {
  const { agent, upstream, entries, runs } = await proxiedAgent();
  const error = { message: `No credit on ${PROVIDER_KEY} for ada@example.org` };
  upstream.script.push(wholeOf({ error }, 429), streamOf({ error: { message: "Overloaded" } }), (to) => to.destroy());
  for (let attempt = 0; attempt < 4; attempt++) await agent.request("POST", CHAT, { messages });
  const [{ id: runId }] = await runs();
  expect(
    (await entries("upstream.failed")).map(({ leaf, content }) => [leaf.runId, leaf.facts.code, content.note]),
  ).toEqual([
    [runId, "upstream_refused", `The upstream openai answered 429. No credit on [provider key] for ${"*".repeat(15)}`],
    [runId, "upstream_error", "The upstream openai failed (upstream_error). Overloaded"],
    [runId, "upstream_unreachable", expect.stringContaining("ECONNRESET")],
  ]);
});

test("a test asks each protocol for its models with the key, and says what is wrong", async () => {
  const { admin, upstream } = await proxiedAgent();
  const tried = async (name, answer) => upstream.script.push(answer) && admin.ok("POST", `/v1/upstreams/${name}/test`);
  for (const name of ["openai", "azure", "anthropic", "gemini"])
    expect((await tried(name, wholeOf({ data: [] }))).ok).toBe(true);
  expect(
    upstream.received.map(({ url, headers }) => [
      url,
      Object.keys(headers).find((name) => headers[name].includes(PROVIDER_KEY)),
    ]),
  ).toEqual([
    ["/v1/models", "authorization"],
    ["/openai/v1/models", "api-key"],
    ["/v1/models", "x-api-key"],
    ["/v1beta/models", "x-goog-api-key"],
  ]);
  for (const [answer, result] of [
    [wholeOf({}, 401), /Check the key/],
    [(to) => to.writeHead(200, { "content-type": "text/html" }).end("<p>Welcome"), /check the address/],
    [(to) => to.destroy(), /connection to the upstream failed/],
  ])
    expect(await tried("openai", answer)).toMatchObject({ ok: false, result: expect.stringMatching(result) });
});
