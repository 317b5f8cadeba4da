import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { testServer } from "@/lib/testing/server";
import { scriptedModel } from "@/lib/testing/ways-in/ai-model";
import { supervised } from "./ai.js";
import { Checksix } from "./client.js";

const toolOf = (execute) => tool({ inputSchema: z.object({}), execute });

async function setUp(policy?) {
  const server = await testServer();
  const agent = await server.admin.addAgent("writer", policy);
  const checksix = new Checksix(agent);
  onTestFinished(() => checksix.close());
  return {
    ...server,
    agent,
    checksix,
    steps: async () => (await server.entries("step")).map(({ leaf, content }) => ({ ...leaf, ...content.step })),
  };
}

test("records the loop once, with provider and usage, also for a model that prepareStep swaps in", async () => {
  const { checksix, steps } = await setUp();
  const tools = {
    search: toolOf(async function* () {
      yield "Searching";
      yield "Found";
    }),
  };
  const prepareStep = ({ stepNumber }) =>
    stepNumber === 1 ? { model: scriptedModel([], "Another model.") } : undefined;
  const options = {
    model: scriptedModel(["search"]),
    tools,
    system: "Be brief.",
    prompt: "Find it.",
    stopWhen: stepCountIs(3),
    prepareStep,
  };
  await generateText(supervised(checksix, options));
  expect(await steps()).toMatchObject([
    { stage: "observe", source: { kind: "SELF", channel: "system" } },
    { stage: "observe", content: "Find it." },
    {
      stage: "orient",
      facts: { provider: "test", model: "test-model" },
      usage: { inputTokens: 100, outputTokens: 20 },
    },
    { stage: "decide", tool: "search" },
    { stage: "act", output: "Found" },
    { stage: "respond", content: "Another model." },
  ]);
});

test("cached input is reported apart, since it has its own price", async () => {
  const { checksix, steps } = await setUp();
  const usage = { inputTokens: { total: 100, cacheRead: 70, cacheWrite: 10 }, outputTokens: { total: 5 } };
  const doGenerate = { content: [{ type: "text", text: "Hello." }], finishReason: { unified: "stop" }, usage };
  await generateText(supervised(checksix, { model: new MockLanguageModelV3({ doGenerate }), prompt: "Greet me." }));
  expect((await steps()).at(-1).usage).toMatchObject({ inputTokens: 100, cacheReadTokens: 70, cacheWriteTokens: 10 });
});

test("a halt in the last step that the loop allows still throws", async () => {
  const { checksix } = await setUp({ budget: { toolCalls: 0 } });
  const options = { model: scriptedModel(["search"]), tools: { search: toolOf(() => "Found") }, prompt: "Find it." };
  await expect(generateText(supervised(checksix, options))).rejects.toMatchObject({ reason: "budget_exhausted" });
});

test("a halt is thrown only when every tool has ended", async () => {
  const { checksix, admin, steps } = await setUp();
  const started = [];
  const untilHalt = (ms) =>
    toolOf(async (_args, { abortSignal }) => {
      started.push(ms);
      await once(abortSignal, "abort");
      return sleep(ms, "Done");
    });
  const tools = { search: untilHalt(0), refund: untilHalt(200) };
  const content = Object.keys(tools).map((name) => ({
    type: "tool-call",
    toolCallId: name,
    toolName: name,
    input: "{}",
  }));
  const usage = { inputTokens: { total: 100 }, outputTokens: { total: 5 } };
  const model = new MockLanguageModelV3({ doGenerate: { content, finishReason: { unified: "tool-calls" }, usage } });
  const failure = generateText(supervised(checksix, { model, tools, prompt: "Refund it." })).catch((error) => error);
  await expect.poll(() => started).toHaveLength(2);
  const halting = admin.halt();
  expect(await failure).toMatchObject({ name: "HaltedError" });
  expect((await steps()).at(-1)).toMatchObject({ stage: "act", tool: "refund" });
  await halting;
});

test("a halt cancels the model's stream", async () => {
  const { checksix, admin } = await setUp();
  let cancelled = false;
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue({ type: "text-start", id: "1" });
      controller.enqueue({ type: "text-delta", id: "1", delta: "Once" });
    },
    cancel() {
      cancelled = true;
    },
  });
  const result = streamText(
    supervised(checksix, { model: new MockLanguageModelV3({ doStream: { stream } }), prompt: "Talk." }),
  );
  const reader = result.textStream.getReader();
  expect((await reader.read()).value).toBe("Once");
  const next = reader.read().catch((error) => error);
  const { id } = await admin.halt();
  expect([await next, cancelled]).toMatchObject([{ reason: "kill_switch" }, true]);
  await expect
    .poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances)
    .toMatchObject([{ state: "stopped" }]);
});

test("with holdText, text that is denied is never streamed", async () => {
  const { checksix } = await setUp({ checks: { pii: "deny" } });
  const options = { model: scriptedModel([], "The card is 4111 1111 1111 1111."), prompt: "Which card?" };
  const reader = streamText(supervised(checksix, options, { holdText: true })).textStream.getReader();
  await expect(reader.read()).rejects.toMatchObject({ name: "DeniedError" });
});

test("the loop carries on after a drill, and does not repeat the tool that it aborted", async () => {
  const { checksix, admin } = await setUp();
  let calls = 0;
  const wait = toolOf((_, { abortSignal }) => {
    calls += 1;
    return new Promise((_resolve, reject) => abortSignal.addEventListener("abort", reject));
  });
  const result = generateText(
    supervised(checksix, {
      model: scriptedModel(["wait"]),
      tools: { wait },
      prompt: "Wait.",
      stopWhen: stepCountIs(3),
    }),
  );
  await expect.poll(() => calls).toBe(1);
  const { id } = await admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 20_000 });
  expect([(await result).text, calls]).toEqual(["That is all.", 1]);
  expect((await admin.ok("GET", `/v1/drills/${id}`)).state).toBe("passed");
});

/** 1,001 tokens in o200k. */
const LONG = "The quick brown fox jumps over the lazy dog. ".repeat(100);

/** A model that streams this text, and then does what `then` says. */
const saying = (delta, then = (_controller) => {}) =>
  new MockLanguageModelV3({
    doStream: async () => {
      const parts = [
        { type: "text-start", id: "1" },
        { type: "text-delta", id: "1", delta },
      ];
      const pull = (controller) => (parts.length > 0 ? controller.enqueue(parts.shift()) : then(controller));
      return { stream: new ReadableStream({ pull }) };
    },
  });

async function hangUp(by, model, prompt) {
  const leaving = new AbortController();
  const options = { model, prompt, abortSignal: leaving.signal, onError: () => {} };
  for await (const _ of streamText(supervised(by, options)).textStream) leaving.abort();
}

test("streams that the caller cuts spend the budget", async () => {
  const { checksix, steps } = await setUp({ budget: { tokens: 2500 } });
  const [run, model] = [checksix.run(), saying("The report ")];
  for (let n = 0; n < 6; n++) await hangUp(run, model, `${n}. ${LONG}`);
  expect(model.doStreamCalls).toHaveLength(3);
  const usage = { estimated: true, inputTokens: expect.closeTo(1020, -2), outputTokens: 3 };
  expect((await steps()).filter((step) => step.usage)).toMatchObject(Array(3).fill({ content: "The report ", usage }));
});

test("the text of a cut stream is checked", async () => {
  const { checksix, steps } = await setUp();
  await hangUp(checksix, saying("The card is 4111 1111 1111 1111."), "Which card?");
  await expect.poll(steps).toMatchObject([{}, { outcome: "flag", findings: [{ check: "pii" }] }]);
});

test.each([
  ["breaks off", (controller) => controller.error(new Error("Reset"))],
  ["ends with no usage", (controller) => controller.close()],
])("a stream that %s is charged once, as an estimate", async (_name, then) => {
  const { checksix, steps } = await setUp();
  await streamText(supervised(checksix, { model: saying("Once", then), prompt: LONG })).consumeStream();
  await expect.poll(steps).toMatchObject([{}, { facts: { usageEstimated: true } }]);
});

test.each([
  ["a stream", (options) => streamText({ ...options, onError: () => {} }).consumeStream()],
  ["a whole reply", (options) => expect(generateText(options)).rejects.toMatchObject({ reason: "kill_switch" })],
])("%s that a halt cuts is charged before the receipt confirms", async (_name, ask) => {
  const { checksix, admin, steps } = await setUp();
  const model = saying("Once");
  model.doGenerate = (options) => {
    model.doGenerateCalls.push(options);
    return new Promise((_resolve, reject) => options.abortSignal.addEventListener("abort", reject));
  };
  const asking = ask(supervised(checksix, { model, prompt: LONG }));
  await expect.poll(() => model.doStreamCalls.length + model.doGenerateCalls.length).toBe(1);
  const { id } = await admin.halt();
  await asking;
  await expect.poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).counts.confirmed).toBe(1);
  expect(await steps()).toMatchObject([{}, { reason: "kill_switch", usage: { estimated: true } }]);
});

test("what only the provider's own figures show is reported", async () => {
  const { checksix, steps } = await setUp();
  const raw = { total_tokens: 925, cache_creation: { ephemeral_1h_input_tokens: 10 } };
  const usage = { inputTokens: { total: 20, cacheWrite: 10 }, outputTokens: { total: 5 }, raw };
  const doGenerate = { content: [{ type: "text", text: "Hello." }], finishReason: { unified: "stop" }, usage };
  await generateText(supervised(checksix, { model: new MockLanguageModelV3({ doGenerate }), prompt: "Greet me." }));
  expect((await steps()).at(-1).usage).toEqual({
    inputTokens: 20,
    outputTokens: 905,
    cacheWriteTokens: 10,
    cacheWriteHourTokens: 10,
  });
});

test("an MCP tool that returns an error has failed", async () => {
  const { checksix, steps } = await setUp();
  const tools = { search: toolOf(async () => ({ content: [{ type: "text", text: "No index" }], isError: true })) };
  await generateText(supervised(checksix, { model: scriptedModel(["search"]), tools, prompt: "Find it." }));
  expect((await steps()).find(({ stage }) => stage === "act")).toMatchObject({ ok: false, output: { isError: true } });
});

test("with no name for the conversation, a turn still has the calls of the history that it repeats", async () => {
  const { agent, checksix, steps } = await setUp({ rules: [{ name: "once", require: "size(calls) == 0" }] });
  const tools = { refund: toolOf(async () => "Refunded.") };
  const turn = (messages) => generateText(supervised(checksix, { model: scriptedModel(["refund"]), tools, messages }));
  const first = { role: "user", content: "Refund it." };
  const { response } = await turn([first]);
  await turn([first, ...response.messages, { role: "user", content: "Again." }]);
  // As in another process, the SDK is loaded afresh.
  vi.resetModules();
  const [{ Checksix: Client }, adapter] = [await import("./client.js"), await import("./ai.js")];
  const elsewhere = new Client(agent);
  onTestFinished(() => elsewhere.close());
  const messages = [first, ...response.messages, { role: "user", content: "Once more." }];
  await generateText(adapter.supervised(elsewhere, { model: scriptedModel(["refund"]), tools, messages }));
  await turn([first]);
  const decisions = (await steps()).filter(({ stage }) => stage === "decide");
  expect(decisions.map(({ outcome }) => outcome)).toEqual(["proceed", "deny", "deny", "proceed"]);
});
