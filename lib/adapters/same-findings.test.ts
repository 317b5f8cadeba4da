// One corpus of conversations goes through every way in, and each must find the same. A way offers `play`, which acts
// a conversation out as its agent would and ends at the first refusal, and says what it cannot see.
import { Checksix } from "@checksix/sdk";
import { supervised } from "@checksix/sdk/ai";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { generateText, jsonSchema, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, onTestFinished, test } from "vitest";
import { findingsOf } from "@/lib/features/runs/step-entry";
import { parseTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { auditRun } from "@/lib/offline/audit/audit-run";
import { replayTranscripts } from "@/lib/offline/audit/replay";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { testServer } from "@/lib/testing/server";
import { MODEL_CLIENTS, routineClients } from "@/lib/testing/ways-in/clients";
import { CORPUS, TRANSCRIPT_FORMATS, toldOf, transcriptOf } from "@/lib/testing/ways-in/corpus";
import { FRAMEWORKS } from "@/lib/testing/ways-in/frameworks";
import { connectMcp } from "@/lib/testing/ways-in/mcp";
import { pythonTeam, pythonWays } from "@/lib/testing/ways-in/python-frameworks";
import { startUpstream } from "@/lib/testing/ways-in/upstream";
import { HOOK_PATH } from "./hooks/settings";
import { relay } from "./mcp/relay";

/** Chat Completions has no place for a tool that the provider runs. */
const lackedBy = (format) => (format.startsWith("Chat") ? ["provider's tools"] : []);

const transcriptsOf = (conversation, format) =>
  parseTranscripts({ name: "corpus", chunks: [Buffer.from(transcriptOf(conversation, TRANSCRIPT_FORMATS[format]))] });

/** Only a refusal may end a conversation early. */
function unlessRefused(error) {
  if (!/^(?:Halted|Denied)Error$/.test(error.name) && !/Checksix (?:halted|denied)/.test(error.message)) throw error;
}

const isMcp = ({ tool }) => tool.startsWith("mcp__");
const mcpResultOf = (call) => ({
  content: [{ type: "text", text: toldOf(call) ?? "Done." }],
  structuredContent: typeof call.result === "object" ? call.result : undefined,
  isError: call.error !== undefined,
});

const replay = (format) => ({
  name: `replay, ${format}`,
  blindTo: lackedBy(format),
  play: (conversation, agent) =>
    replayTranscripts(
      transcriptsOf(conversation, format),
      (step) => agent.ok("POST", "/v1/steps", step),
      ({ fault }) => expect(fault).toBeUndefined(),
    ),
});

const modelProxy = ({ name, open }, run?) => ({
  name: `model proxy, ${name}${run ? ", in a named run" : ""}`,
  blindTo: ["system prompts", "reasoning", ...lackedBy(name)],
  async play({ system, events }, agent, upstream) {
    const chat = open({ ...agent, system, headers: run && { "x-checksix-run": run } });
    // The last results reach the proxy only with a further request.
    for (const event of events.at(-1).calls ? [...events, { text: "I see." }] : events) {
      if (event.user) chat.user(event.user);
      else {
        upstream.script.splice(0, Number.POSITIVE_INFINITY, event);
        for (const [at, { id }] of (await chat.ask()).calls.entries()) chat.result(id, toldOf(event.calls[at]));
      }
    }
  },
});

const hooks = {
  name: "Claude Code hooks",
  blindTo: ["system prompts", "reasoning", "text beside calls", "provider's tools", "usage", "all that the model read"],
  async play({ events }, agent) {
    let count = 0;
    async function hook(hook_event_name, fields) {
      const answer = await agent.ok("POST", HOOK_PATH, { session_id: "session", hook_event_name, ...fields });
      if (Object.keys(answer).length > 0) throw new Error(JSON.stringify(answer));
    }
    for (const { user, text, calls } of events) {
      if (user) await hook("UserPromptSubmit", { prompt: user });
      else if (!calls) await hook("Stop", { last_assistant_message: text });
      for (const call of calls ?? []) {
        const use = { tool_name: call.tool, tool_input: call.args, tool_use_id: `toolu_${++count}` };
        await hook("PreToolUse", use);
        if (call.error) await hook("PostToolUseFailure", { ...use, error: call.error });
        else
          await hook("PostToolUse", { ...use, tool_response: isMcp(call) ? mcpResultOf(call).content : call.result });
      }
    }
  },
};

const mcpProxy = {
  name: "MCP proxy",
  // It sees calls and their results, and nothing else.
  blindTo: ["prompts", "answers", "system prompts", "reasoning", "text beside calls", "provider's tools", "usage"],
  async play({ events }, { url, key }) {
    const calls = events.flatMap(({ calls = [] }) => calls);
    const [[toProxy, fromClient], [toServer, fromProxy]] = [1, 2].map(() => InMemoryTransport.createLinkedPair());
    const [server, toAnswer] = [
      new Server({ name: "corpus", version: "1" }, { capabilities: { tools: {} } }),
      [...calls],
    ];
    server.setRequestHandler(CallToolRequestSchema, () => mcpResultOf(toAnswer.shift()));
    await server.connect(fromProxy);
    const checksix = new Checksix({ url, key });
    onTestFinished(() => checksix.close());
    await relay(fromClient, { checksix, mayEndServer: false, openServer: () => toServer, warn() {} });
    const client = await connectMcp(toProxy);
    for (const call of calls) {
      const { content } = await client.callTool({ name: call.tool, arguments: call.args });
      if (content[0].text !== toldOf(call)) throw new Error(content[0].text);
    }
  },
};

function aiModelOf(replies) {
  let count = 0;
  function next() {
    const { text, thought, found, calls = [] } = replies.shift() ?? { text: "I see." };
    const search = { toolCallId: "search", toolName: "search", providerExecuted: true, dynamic: true };
    const content = [
      thought && { type: "reasoning", text: thought },
      text && { type: "text", text },
      found && { type: "tool-call", ...search, input: "{}" },
      found && { type: "tool-result", ...search, result: found },
      ...calls.map(({ tool, args }) => {
        return { type: "tool-call", toolCallId: `call_${++count}`, toolName: tool, input: JSON.stringify(args) };
      }),
    ].filter(Boolean);
    const finishReason = { unified: calls.length > 0 ? "tool-calls" : "stop" };
    return { content, finishReason, usage: { inputTokens: { total: 100 }, outputTokens: { total: 20 } }, warnings: [] };
  }
  const spelledOut = ({ type, text }) =>
    ["start", "delta", "end"].map((stage) => ({ type: `${type}-${stage}`, id: type, delta: text }));
  return new MockLanguageModelV3({
    doGenerate: async () => next(),
    async doStream() {
      const { content, ...ending } = next();
      const chunks = [
        ...content.flatMap((part) => (part.text ? spelledOut(part) : part)),
        { type: "finish", ...ending },
      ];
      return { stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
    },
  });
}

const aiSdk = (name, loop) => ({
  name: `AI SDK, ${name}`,
  // It does not record reasoning.
  blindTo: ["reasoning"],
  async play({ system, events }, { url, key }) {
    const checksix = new Checksix({ url, key });
    onTestFinished(() => checksix.close());
    const [run, messages] = [checksix.run(), []];
    const calls = events.flatMap(({ calls = [] }) => calls);
    async function execute(_args, { toolCallId }) {
      const call = calls[toolCallId.slice("call_".length) - 1];
      if (isMcp(call)) return mcpResultOf(call);
      if (call.error) throw new Error(call.error);
      return call.result;
    }
    const tools = Object.fromEntries(calls.map((call) => [call.tool, tool({ inputSchema: jsonSchema({}), execute })]));
    const model = aiModelOf(events.filter(({ user }) => !user));
    for (const { user } of events.filter(({ user }) => user)) {
      messages.push({ role: "user", content: user });
      const options = { model, tools, system, messages, stopWhen: stepCountIs(9) };
      messages.push(...(await loop(supervised(run, options))).messages);
    }
  },
});

async function streamed(options) {
  const result = streamText({ ...options, onError() {} });
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw options.abortSignal.reason;
  }
  return result.response;
}

const framework = ({ name, wire, open }) => ({
  name,
  blindTo: ["reasoning", ...lackedBy(wire)],
  async play({ system, events }, { url, key }, upstream) {
    const checksix = new Checksix({ url, key });
    onTestFinished(() => checksix.close());
    const replies = events
      .filter(({ user }) => !user)
      .map((reply) => ({ ...reply, calls: reply.calls?.map((call) => ({ ...call, id: crypto.randomUUID() })) }));
    const calls = replies.flatMap(({ calls = [] }) => calls);
    function execute(_args, { id }) {
      const call = calls.find((call) => call.id === id);
      if (call.error) throw new Error(call.error);
      return call.result;
    }
    const tools = Object.fromEntries(calls.map(({ tool }) => [tool, execute]));
    const agent = open({ by: checksix, model: { url: `${upstream.url}/v1` }, system, tools });
    upstream.script.splice(0, Number.POSITIVE_INFINITY, ...replies);
    for (const { user } of events.filter(({ user }) => user)) await agent.ask(user);
  },
});

const python = ({ name, how, isLangChain }) => ({
  name,
  blindTo: ["reasoning", ...(isLangChain ? lackedBy("Chat Completions") : [])],
  async play({ system, events }, { url, key }, upstream) {
    const tools = {};
    for (const call of events.flatMap(({ calls = [] }) => calls))
      tools[call.tool] = [...(tools[call.tool] ?? []), call];
    const agent = {
      name: "agent",
      url,
      key,
      system,
      tools,
      model: { base_url: `${upstream.url}/v1`, api_key: "none" },
    };
    const team = await pythonTeam({ how, agents: [agent], remembers: true });
    upstream.script.splice(0, Number.POSITIVE_INFINITY, ...events.filter(({ user }) => !user));
    for (const { user } of events.filter(({ user }) => user)) await team.ask(user, "thread");
  },
});

const FORMATS = Object.keys(TRANSCRIPT_FORMATS);
const WAYS = [
  ...FORMATS.map(replay),
  ...routineClients(false).map((client) => modelProxy(client)),
  modelProxy(MODEL_CLIENTS[0], "task"),
  hooks,
  mcpProxy,
  aiSdk("generateText", async (options) => (await generateText(options)).response),
  aiSdk("streamText", streamed),
  ...FRAMEWORKS.map(framework),
  ...pythonWays("stream", "run").map(python),
];

/** A shadow finding tells nobody anything. */
const named = (findings) =>
  findings
    .filter(({ action }) => action !== "shadow")
    .map(({ check, code, action }) => `${code ? `${check}/${code}` : check}, ${action}`)
    .sort();

const expectedWithout = (blindTo) =>
  Object.fromEntries(
    CORPUS.map(({ name, findings }) => {
      const seen = Object.keys(findings).filter((finding) => !findings[finding].some((part) => blindTo.includes(part)));
      return [name, seen.sort()];
    }),
  );

test.each(FORMATS)("audit, %s", async (format) => {
  const found = {};
  for (const conversation of CORPUS)
    for await (const transcript of transcriptsOf(conversation, format))
      found[conversation.name] = named(auditRun(transcript, effectivePolicy(conversation.policy)).findings);
  expect(found).toEqual(expectedWithout(lackedBy(format)));
});

test.each(WAYS)("$name", async ({ play, blindTo }) => {
  const { admin, core, entries } = await testServer();
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  await upstream.attach(admin);
  // A person rejects whatever is held, so that no way waits.
  const rejected = new Map();
  core.writer.on("change", async () => {
    for (const { id } of await core.db.review.findMany({ where: { kind: "hold", state: "open" } }))
      if (!rejected.has(id)) rejected.set(id, admin.ok("POST", `/v1/reviews/${id}/decision`, { decision: "reject" }));
  });
  for (const [at, conversation] of CORPUS.entries())
    await play(conversation, await admin.addAgent(`agent-${at}`, conversation.policy), upstream).catch(unlessRefused);
  await Promise.all(rejected.values());
  const steps = await entries("step");
  const foundIn = (at) => named(steps.filter(({ leaf }) => leaf.agent === `agent-${at}`).flatMap(findingsOf));
  expect(Object.fromEntries(CORPUS.map(({ name }, at) => [name, foundIn(at)]))).toEqual(expectedWithout(blindTo));
});
