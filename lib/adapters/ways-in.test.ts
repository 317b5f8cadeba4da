// One set of scenarios through every way in, with each way's real client. A way offers `attempt`, which tries
// the tool write_file as its agent would and throws what the agent was told, and `ran`, which counts real runs.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Checksix } from "@checksix/sdk";
import { supervised } from "@checksix/sdk/ai";
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { scriptedModel } from "@/lib/testing/ways-in/ai-model";
import { routineClients } from "@/lib/testing/ways-in/clients";
import { FRAMEWORKS } from "@/lib/testing/ways-in/frameworks";
import { FILESYSTEM_SERVER, FIXTURE_SERVER, httpProxy, scratchFolder, stdioProxy } from "@/lib/testing/ways-in/mcp";
import { pythonTeam, pythonWays } from "@/lib/testing/ways-in/python-frameworks";
import { startUpstream } from "@/lib/testing/ways-in/upstream";

const TOOL = "write_file";

const modelProxy = ({ name, open }) => ({
  name,
  whenHalted: "stopped",
  async connect(agent, admin) {
    const upstream = await startUpstream();
    onTestFinished(upstream.close);
    await upstream.attach(admin);
    let ran = 0;
    async function attempt(after?) {
      const chat = open(agent);
      upstream.script.push({ text: "One moment.", calls: [{ tool: TOOL, args: {} }], after });
      chat.user("Save the note.");
      const { calls } = await chat.ask();
      ran += calls.length;
      chat.result(calls[0].id, "Written.");
      await chat.ask();
    }
    return {
      attempt,
      ran: () => ran,
      hang: () => attempt(new Promise(() => {})),
      events: () => upstream.received.flatMap(({ aborted }) => (aborted ? ["started", "cancelled"] : ["started"])),
    };
  },
});

async function callMcp(client, name, args = {}) {
  const { isError, content } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(content[0].text);
}

const mcpStdio = {
  name: "MCP, stdio",
  whenHalted: "stopped",
  async connect(agent) {
    const { folder, env, events } = scratchFolder();
    let files;
    return {
      async attempt() {
        files ??= await stdioProxy(agent, [FILESYSTEM_SERVER, folder]);
        await files.listTools();
        await callMcp(files, TOOL, { path: join(folder, "note.txt"), content: "A note." });
      },
      ran: () => readdirSync(folder).filter((name) => name === "note.txt").length,
      hang: async () => callMcp(await stdioProxy(agent, [FIXTURE_SERVER], env), "wait"),
      events,
    };
  },
};

const mcpHttp = {
  name: "MCP, Streamable HTTP",
  // The server is told, but it never says that the call has ended.
  whenHalted: "stopping",
  async connect(agent) {
    const { env, events } = scratchFolder();
    const client = await httpProxy(agent, env);
    return {
      attempt: () => callMcp(client, TOOL),
      ran: () => events().length,
      hang: () => callMcp(client, "wait"),
      events,
    };
  },
};

const hooks = {
  name: "Claude Code hooks",
  async connect({ url, key }) {
    let [asked, ran] = [0, 0];
    async function hook(hook_event_name, fields = {}) {
      const call = { tool_name: TOOL, tool_input: {}, tool_use_id: `toolu_${asked}` };
      const event = JSON.stringify({ session_id: "session", cwd: "/", hook_event_name, ...call, ...fields });
      const { code, stdout, stderr } = await runCli(["hooks", "run", "--url", url], { CHECKSIX_KEY: key }, event);
      if (code === 2) throw new Error(stderr);
      const { hookSpecificOutput: said } = JSON.parse(stdout);
      if (said?.permissionDecision === "deny") throw new Error(said.permissionDecisionReason);
    }
    async function attempt() {
      asked += 1;
      await hook("PreToolUse");
      await hook("PostToolUse", { tool_response: { success: true } });
      ran += 1;
    }
    return { attempt, ran: () => ran };
  },
};

const aiSdk = (name, loop) => ({
  name,
  whenHalted: "stopped",
  async connect({ url, key }) {
    const checksix = new Checksix({ url, key, patienceMs: 5000 });
    onTestFinished(() => checksix.close());
    const events = [];
    const tools = {
      [TOOL]: tool({ inputSchema: z.object({}), execute: async () => `Written ${events.push("written")}.` }),
      wait: tool({
        inputSchema: z.object({}),
        execute: (_, { abortSignal }) =>
          new Promise((_resolve, reject) => {
            events.push("started");
            abortSignal.addEventListener("abort", () => reject(new Error(`Event ${events.push("cancelled")}`)));
          }),
      }),
    };
    async function attempt(name) {
      const model = scriptedModel([name]);
      const options = supervised(checksix, { model, tools, prompt: "Save the note.", stopWhen: stepCountIs(5) });
      const steps = await loop(options).catch((error) => Promise.reject(new Error(`${error.name} ${error.reason}`)));
      const failed = steps.flatMap(({ content }) => content).find(({ type }) => type === "tool-error");
      const read = JSON.stringify([...model.doGenerateCalls, ...model.doStreamCalls].at(-1).prompt.at(-1));
      if (failed) throw new Error(`The model was told: ${failed.error.name} ${failed.error.answer?.reason} ${read}`);
    }
    return {
      attempt: () => attempt(TOOL),
      ran: () => events.length,
      hang: () => attempt("wait"),
      events: () => events,
    };
  },
});

async function streamed(options) {
  const result = streamText({ ...options, onError: () => {} });
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw options.abortSignal.reason;
  }
  return result.steps;
}

const python = ({ name, how }) => ({
  name,
  whenHalted: "stopped",
  async connect({ url, key }) {
    const upstream = await startUpstream();
    onTestFinished(upstream.close);
    const tools = { [TOOL]: [{ result: "Written." }], wait: [{ waits: "obeys" }] };
    const model = { base_url: `${upstream.url}/v1`, api_key: "none" };
    const team = await pythonTeam({ how, agents: [{ name: "writer", url, key, model, tools }], patience: 5 });
    async function attempt(tool) {
      upstream.script.splice(0, Number.POSITIVE_INFINITY, { calls: [{ tool, args: {} }] });
      await team.ask("Save the note.");
      const [told] = upstream.received.at(-1).body.match(/Checksix [^"]+/) ?? [];
      if (told) throw new Error(`The model was told: ${told}`);
    }
    return {
      attempt: () => attempt(TOOL),
      ran: () => team.events.length,
      hang: () => attempt("wait"),
      events: () => team.events,
    };
  },
});

const framework = ({ name, open }) => ({
  name,
  whenHalted: "stopped",
  async connect({ url, key }) {
    const [checksix, upstream] = [new Checksix({ url, key, patienceMs: 5000 }), await startUpstream()];
    onTestFinished(() => checksix.close().then(upstream.close));
    const events = [];
    const tools = {
      [TOOL]: () => `Written ${events.push("written")}.`,
      wait: (_args, { signal }) =>
        new Promise((_resolve, reject) => {
          events.push("started");
          signal.addEventListener("abort", () => reject(new Error(`Event ${events.push("cancelled")}`)));
        }),
    };
    async function attempt(tool) {
      upstream.script.splice(0, Number.POSITIVE_INFINITY, { calls: [{ tool, args: {} }] });
      const { told } = await open({ by: checksix, model: { url: `${upstream.url}/v1` }, tools })
        .ask("Save the note.")
        .catch((error) => Promise.reject(new Error(`${error.name} ${error.reason}`)));
      if (!told[0].startsWith("Written")) throw new Error(`The model was told: ${told[0]}`);
    }
    return {
      attempt: () => attempt(TOOL),
      ran: () => events.length,
      hang: () => attempt("wait"),
      events: () => events,
    };
  },
});

const WAYS = [
  ...routineClients(true).map(modelProxy),
  mcpStdio,
  mcpHttp,
  hooks,
  aiSdk("AI SDK, generateText", async (options) => (await generateText(options)).steps),
  aiSdk("AI SDK, streamText", streamed),
  ...FRAMEWORKS.map(framework),
  ...pythonWays("ainvoke", "run").map(python),
];

const refusalOf = (attempt) =>
  attempt.then(
    () => "It was not refused.",
    (error) => error.message,
  );

describe.each(WAYS)("$name", ({ connect, whenHalted }) => {
  async function setUp() {
    const server = await testServer();
    const agent = await server.admin.addAgent("writer");
    const setPolicy = (policy) => server.admin.ok("PUT", "/v1/agents/writer/policy", policy);
    return { ...server, setPolicy, way: await connect(agent, server.admin) };
  }

  test("allowed, with no finding", async () => {
    const { way, entries, core } = await setUp();
    await way.attempt();
    const steps = (await entries("step")).map(({ leaf }) => leaf);
    expect(steps.filter(({ tool }) => tool === TOOL).map(({ stage }) => stage)).toEqual(["decide", "act"]);
    expect(steps.flatMap(({ findings = [] }) => findings)).toEqual([]);
    expect([way.ran(), await core.db.permit.count(), await core.db.run.count()]).toEqual([1, 0, 1]);
  });

  test("denied in a rule's own words, and then over budget", async () => {
    const { way, setPolicy } = await setUp();
    const rule = { name: "read-first", require: "calls.exists(c, c.tool == 'read')", message: "Read it first." };
    await setPolicy({ rules: [rule] });
    const refusal = await refusalOf(way.attempt());
    expect(refusal).toMatch(/denied.*decision_rejected/i);
    expect(refusal).toContain(rule.message);
    await setPolicy({ budget: { toolCalls: 0 } });
    expect(await refusalOf(way.attempt())).toMatch(/^(?!The model was told).*halted.*budget_exhausted/i);
    expect(way.ran()).toBe(0);
  });

  test("held, then approved", async () => {
    const { way, setPolicy, admin, core } = await setUp();
    await setPolicy({ tools: { [TOOL]: { approval: "person" } } });
    const attempt = way.attempt();
    const hold = () => core.db.review.findFirst({ where: { kind: "hold" } });
    await expect.poll(hold).not.toBeNull();
    expect(way.ran()).toBe(0);
    await admin.ok("POST", `/v1/reviews/${(await hold()).id}/decision`, { decision: "approve" });
    await attempt;
    expect(way.ran()).toBe(1);
  });

  test("halted by a tag until resumed, though the tag is taken off", async () => {
    const { way, admin } = await setUp();
    await admin.ok("PUT", "/v1/agents/writer/tags", { tags: ["notes"] });
    const { id } = await admin.halt({ kind: "tag", tag: "notes" });
    await admin.ok("PUT", "/v1/agents/writer/tags", { tags: [] });
    expect(await refusalOf(way.attempt())).toMatch(/halted.*kill_switch/i);
    expect(way.ran()).toBe(0);
    await admin.release(id, "writer");
    await expect.poll(() => refusalOf(way.attempt())).toBe("It was not refused.");
  });

  if (whenHalted)
    test(`halted in flight, and shown as ${whenHalted}`, async () => {
      const { way, admin } = await setUp();
      const refusal = refusalOf(way.hang());
      await expect.poll(way.events).toEqual(["started"]);
      await expect
        .poll(async () => (await admin.ok("GET", "/v1/status")).readiness)
        .toMatchObject({ total: 1, ready: 1 });
      const { id } = await admin.halt();
      expect(await refusal).toMatch(/^(?!The model was told).*halted.*kill_switch/i);
      await expect.poll(way.events).toEqual(["started", "cancelled"]);
      await expect
        .poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances)
        .toMatchObject([{ state: whenHalted }]);
    });
});

// Each client retries for some seconds, so they all wait together.
test("with Checksix down, no way lets the tool run", async () => {
  const { admin, stop } = await testServer();
  const agent = await admin.addAgent("writer");
  const ways = [];
  for (const { connect } of WAYS) ways.push(await connect(agent, admin));
  await stop();
  const refusals = await Promise.all(ways.map(({ attempt }) => refusalOf(attempt())));
  for (const refusal of refusals)
    expect(refusal).toMatch(/^(Connection (error|to .* failed)|fetch failed)|supervisor_unreachable/);
  expect(ways.map(({ ran }) => ran())).toEqual(ways.map(() => 0));
});

test("OpenFeature: true, false under a halt, and the default when Checksix is down", async () => {
  const { admin, url, stop } = await testServer();
  const { key } = await admin.addAgent("exporter");
  await OpenFeature.setProviderAndWait("jobs", new OFREPProvider({ baseUrl: url, headers: [["X-API-Key", key]] }));
  onTestFinished(() => OpenFeature.clearProviders());
  const ask = (flag = "may-run") =>
    OpenFeature.getClient("jobs").getBooleanDetails(flag, false, { targetingKey: "nightly" });
  expect(await ask()).toMatchObject({ value: true, variant: "running" });
  expect(await ask("other")).toMatchObject({ value: false, errorCode: "FLAG_NOT_FOUND" });

  const { id } = await admin.halt({ kind: "agent", agent: "exporter" });
  expect(await ask()).toMatchObject({ value: false, variant: "halted", flagMetadata: { halt: id } });
  await expect
    .poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances)
    .toMatchObject([{ instance: "nightly", state: "blocked" }]);
  await admin.release(id);
  expect((await ask()).value).toBe(true);

  await stop();
  expect(await ask()).toMatchObject({ value: false, reason: "ERROR" });
});
