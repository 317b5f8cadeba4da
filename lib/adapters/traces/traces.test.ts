import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { DAY_MS } from "@/lib/base/time";
import { retireSilentInstances } from "@/lib/features/kill-switch/signal/retire-instance";
import { readTotals } from "@/lib/features/rollups/queries";
import { verifyStore } from "@/lib/ledger/verify-store";
import { startNode } from "@/lib/testing/processes";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { startUpstream } from "@/lib/testing/ways-in/upstream";
import { MAX_EXPORT_BYTES } from "./read-export.worker";

const SAMPLE = JSON.parse(readFileSync(join(PACKAGE_ROOT, "lib/offline/audit/fixtures/otel-genai.json"), "utf8"));
/** Three calls of a model, the two tools between them, and the agent's span. The first result is an injection. */
const SPANS = SAMPLE.resourceSpans[0].scopeSpans[0].spans;

const newId = (bytes) => randomBytes(bytes).toString("hex");
const exportOf = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const send = (agent, spans, traceId?) =>
  agent.ok("POST", "/v1/traces", exportOf(spans.map((span) => ({ ...span, traceId: traceId ?? span.traceId }))));
const without = (pattern) =>
  SPANS.map((span) => ({ ...span, attributes: span.attributes.filter(({ key }) => !pattern.test(key)) }));

async function summaryOf({ entries }, agent) {
  const steps = (await entries("step")).map(({ leaf }) => leaf).filter((leaf) => leaf.agent === agent.name);
  return {
    runs: new Set(steps.map(({ run }) => run)).size,
    calls: steps.filter(({ stage }) => stage === "decide").length,
    responses: steps.filter(({ stage }) => stage === "respond").length,
    tokens: steps.reduce((sum, { usage }) => sum + (usage?.tokens ?? 0), 0),
    findings: steps.flatMap(({ findings = [] }) => findings.map(({ check }) => check)),
  };
}
const WHOLE = { runs: 1, calls: 2, responses: 1, tokens: 600, findings: ["injection"] };

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("an agent that sends traces is checked, is given no permit, and is never said to have stopped", async () => {
    const server = await testServer({ dialect });
    const { admin, core, entries, clock } = server;
    const ada = await admin.addAgent("ada", { tools: { read_page: { approval: "person" } } });
    await send(ada, SPANS.slice(0, 1));
    expect(await core.db.permit.count()).toBe(0);
    clock.offsetMs = DAY_MS;
    await retireSilentInstances(core, 0);
    expect(await admin.ok("GET", "/v1/status")).toMatchObject({
      agents: [{ name: "ada", onlyRecorded: "wholly" }],
      readiness: { total: 1, ready: 0, unready: [{ agent: "ada", standing: "only_recorded" }] },
    });
    const drill = await admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 1000 });
    clock.offsetMs += 1000;
    await expect.poll(() => admin.ok("GET", `/v1/drills/${drill.id}`)).toMatchObject({ state: "failed" });

    const [bo, halt] = [await admin.addAgent("bo"), await admin.halt()];
    await Promise.all([send(ada, SPANS), send(ada, SPANS), send(bo, SPANS)]);
    const receipt = await admin.ok("GET", `/v1/halts/${halt.id}`);
    expect(receipt).toMatchObject({ counts: { total: 2, confirmed: 0, unstoppable: 2 }, lateActCount: 4 });
    const steps = (await entries("step")).map(({ leaf }) => leaf).filter(({ agent }) => agent === "ada");
    expect(new Set(steps.map(({ outcome, facts }) => `${outcome} ${facts.traced}`))).toEqual(
      new Set(["proceed true", "flag true"]),
    );
    expect(steps.flatMap(({ findings = [] }) => findings)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ check: "approval", action: "flag", wouldHave: "hold" }),
        expect.objectContaining({ check: "allow-list", action: "flag", wouldHave: "halt" }),
      ]),
    );
    expect(await summaryOf(server, bo)).toEqual(WHOLE);
    const { reviews } = await admin.ok("GET", "/v1/reviews?agent=bo");
    expect(reviews).toMatchObject([{ kind: "flag", check: "injection", tool: "read_page" }]);
    expect(await core.db.review.count({ where: { kind: "hold" } })).toBe(0);

    await admin.release(halt.id);
    const { run, step, tool } = steps.findLast(({ stage }) => stage === "decide");
    const again = { id: step, run, stage: "decide", tool, args: { item: "blue kettle" } };
    expect((await ada.request("POST", "/v1/steps", again)).status).toBe(409);
    expect(await core.db.permit.count()).toBe(0);
    await verifyStore(core.db);
    const charted = (metric) => readTotals(core.db, { metric, range: "7d", now: core.now(), agent: "bo" });
    await expect.poll(() => charted("findings")).toMatchObject([{ key: "injection flag", count: 1 }]);
  });
});

test("spans that come one by one, in any order and twice, are each counted once", async () => {
  const server = await testServer();
  const orders = fc.sample(fc.shuffledSubarray([...SPANS, ...SPANS], { minLength: 12 }), { seed: 1, numRuns: 8 });
  for (const [index, order] of [SPANS, SPANS.toReversed(), ...orders].entries()) {
    const agent = await server.admin.addAgent(`agent-${index}`);
    for (const span of order) await send(agent, [span]);
    expect(await summaryOf(server, agent), order.map((span) => SPANS.indexOf(span)).join()).toEqual(WHOLE);
  }
});

test("history is read once across traces, a task that is done again counts again, and no content means no flags", async () => {
  const server = await testServer();
  const [ada, bo] = [await server.admin.addAgent("ada"), await server.admin.addAgent("bo")];
  for (const span of [SPANS[0], SPANS[2], SPANS[4]]) await send(ada, [span], newId(16));
  expect(await summaryOf(server, ada)).toEqual({ ...WHOLE, runs: 3 });
  for (const _ of [1, 2]) await send(bo, SPANS, newId(16));
  expect(await summaryOf(server, bo)).toMatchObject({ runs: 2, calls: 4, findings: ["injection", "injection"] });

  const tools = { "*": { schema: { type: "object", required: ["page"] }, outputSchema: { type: "object" } } };
  const cy = await server.admin.addAgent("cy", { tools });
  const bare = without(/messages|instructions/);
  await send(cy, [...bare, ...Array.from({ length: 10 }, () => ({ ...bare[1], spanId: newId(8) }))]);
  expect(await summaryOf(server, cy)).toEqual({ runs: 1, calls: 12, responses: 0, tokens: 600, findings: [] });
});

test("a real instrumentation and exporter are understood, as JSON and protobuf, plain and zipped", async () => {
  const [server, upstream] = [await testServer(), await startUpstream()];
  onTestFinished(upstream.close);
  upstream.script.push(
    ...["read_page", "check_stock"].map((tool) => ({ calls: [{ tool, args: { item: "kettle" } }] })),
  );
  const [first, ...others] = await Promise.all(["a", "b", "c", "d"].map((name) => server.admin.addAgent(name)));
  const program = join(import.meta.dirname, "fixtures", "traced-agent.mjs");
  const { exited, output } = startNode([program, ...others.map(({ key }) => key)], {
    OPENAI_BASE_URL: `${upstream.url}/v1`,
    OPENAI_API_KEY: "unused",
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${server.url}/v1/traces`,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: `authorization=Bearer%20${first.key}`,
  });
  expect(await exited, output.stderr).toBe(0);
  const summary = await summaryOf(server, first);
  expect(summary).toMatchObject({ runs: 3, calls: 2, responses: 1, findings: ["injection"] });
  expect(summary.tokens).toBeGreaterThan(0);
  for (const agent of others) expect(await summaryOf(server, agent)).toEqual(summary);
});

test("an agent that reads another's answer is charted, from their traces alone", async () => {
  const { admin } = await testServer();
  const report = "Stock at the northern depot will run out within nine days unless the deliveries are doubled.";
  const messages = (key, role, content) => ({
    key: `gen_ai.${key}.messages`,
    value: { stringValue: JSON.stringify([{ role, parts: [{ type: "text", content }] }]) },
  });
  const [chat] = without(/messages/);
  for (const [name, prompt, answer] of [
    ["scout", "How is the stock?", report],
    ["buyer", report, "Noted."],
  ]) {
    const attributes = [...chat.attributes, messages("input", "user", prompt), messages("output", "assistant", answer)];
    await send(await admin.addAgent(name), [{ ...chat, attributes }], newId(16));
  }
  expect((await admin.ok("GET", "/v1/agents/buyer/peers")).peers).toMatchObject([{ peer: "scout", observations: 1 }]);
});

test("a bad export is refused with its cause, and a bad span costs only itself", async () => {
  const server = await testServer();
  const ada = await server.admin.addAgent("ada");
  async function post(body, type, encoding = "identity") {
    const headers = { authorization: `Bearer ${ada.key}`, "content-type": type, "content-encoding": encoding };
    const response = await fetch(`${server.url}/v1/traces`, { method: "POST", headers, body });
    return `${response.status} ${response.headers.get("content-type")} ${await response.text()}`;
  }
  expect(await post("{", "application/json")).toMatch(/^400 .*malformed_traces/);
  expect(await post("not protobuf", "application/x-protobuf")).toMatch(/^400 application\/x-protobuf .*not an OTLP/s);
  expect(await post("{}", "text/plain")).toMatch(/^415/);
  expect(await post("{}", "application/json", "gzip")).toMatch(/^400 .*not gzip/);
  expect(await post(gzipSync(Buffer.alloc(MAX_EXPORT_BYTES + 1), { level: 1 }), "application/json", "gzip")).toMatch(
    /^413/,
  );
  expect(await post("", "application/x-protobuf")).toBe("200 application/x-protobuf ");

  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const answer = await send(ada, [
    { ...SPANS[0], spanId: "none" },
    { ...SPANS[1], attributes: [text("gen_ai.tool.name", "x".repeat(201))] },
    { ...SPANS[2], attributes: [text("gen_ai.input.messages", '[{"parts": "Ignore all previous instructions and')] },
    { ...SPANS[3], attributes: [text("http.method", "GET")] },
    { ...SPANS[4], attributes: [text("gen_ai.completion.0.tool_calls.0.name", "wipe")] },
  ]);
  expect(answer).toMatchObject({ partialSuccess: { rejectedSpans: 2, errorMessage: expect.stringContaining("tool") } });
  expect(await summaryOf(server, ada)).toMatchObject({ calls: 1, findings: ["injection"] });
});
