import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { statedCost } from "@/lib/rules/run/cost";
import { testServer } from "@/lib/testing/server";
import { auditRun, newCallLogs } from "./audit-run";
import { replayTranscripts } from "./replay";

const POLICY = effectivePolicy();
const textOf = (name) => readFileSync(join(import.meta.dirname, "fixtures", name), "utf8");

/** Each run's cycles, tokens and findings. */
async function audit(text) {
  const runs = [];
  for await (const transcript of parseTranscripts({ name: "file", chunks: [Buffer.from(text)] })) {
    expect(transcript.fault).toBeUndefined();
    const { cycles, findings } = auditRun(transcript, POLICY);
    const tokens = transcript.steps.reduce((sum, step) => sum + (statedCost(step, POLICY).tokens ?? 0), 0);
    runs.push([cycles, tokens, ...findings.map(({ check, stage, tool }) => `${check} ${stage} ${tool}`)]);
  }
  return runs;
}

const SESSION = [
  [1, 2000],
  [1, 1000, "injection act Bash"],
];
const shop = (tokens) => [2, tokens, "injection act read_page"];

test.each([
  ["claude-code-session.jsonl", SESSION],
  ["codex-rollout.jsonl", [[2, 3000, "injection act shell"]]],
  ["sharegpt.json", [shop(0)]],
  ["langchain.jsonl", [shop(600), shop(600)]],
  ["gemini.json", [shop(0)]],
  ["bedrock-converse.json", [shop(0)]],
  ["otel-genai.json", [shop(600)]],
])("%s is audited", async (name, runs) => {
  expect(await audit(textOf(name))).toEqual(runs);
});

test("a session that was resumed counts once, and a subagent's prompt ends no run", async () => {
  const lines = textOf("claude-code-session.jsonl").trim().split("\n");
  const prompt = JSON.parse(lines[3]);
  const subagent = JSON.stringify({ ...prompt, uuid: "other", isSidechain: true, agentId: "a" });
  const resumed = [...lines.slice(0, 7), subagent, ...lines];
  expect((await audit(resumed.join("\n"))).sort()).toEqual([[0, 0], ...SESSION].sort());
});

test("each is replayed through a server, with the findings of its audit", async () => {
  const { admin, entries } = await testServer();
  for (const name of readdirSync(join(import.meta.dirname, "fixtures"))) {
    const agent = await admin.addAgent(name);
    const transcripts = parseTranscripts({ name, chunks: [Buffer.from(textOf(name))] });
    const send = (step) => agent.ok("POST", "/v1/steps", step);
    await replayTranscripts(transcripts, send, ({ fault }) => expect(fault).toBeUndefined());
    const found = (await entries("step")).flatMap(({ leaf: { agent, stage, tool, findings = [] } }) =>
      agent === name ? findings.map(({ check }) => `${check} ${stage} ${tool}`) : [],
    );
    expect(found, name).toEqual((await audit(textOf(name))).flatMap((run) => run.slice(2)));
  }
});

test("a trace's spans may be on many lines, in any order and twice", async () => {
  const { spans } = JSON.parse(textOf("otel-genai.json")).resourceSpans[0].scopeSpans[0];
  const lines = spans.map((span) => JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }));
  expect(await audit([...lines.toReversed(), ...lines].join("\n"))).toEqual([shop(600)]);
});

test("a rule sees the calls of a session's earlier turns, and none of another session's", async () => {
  const turn = (sessionId, n) =>
    [
      { role: "user", content: "Deploy it." },
      { role: "assistant", content: [{ type: "tool_use", id: `t${n}`, name: "deploy", input: {} }] },
    ].map((message) => JSON.stringify({ type: message.role, sessionId, uuid: `${message.role}${n}`, message }));
  const chunks = [Buffer.from([...turn("a", 1), ...turn("a", 2), ...turn("b", 3)].join("\n"))];
  const [policy, logs] = [effectivePolicy({ rules: [{ name: "once", require: "size(calls) == 0" }] }), newCallLogs()];
  const outcomes = [];
  for await (const run of parseTranscripts({ name: "file", chunks }))
    outcomes.push(auditRun(run, policy, undefined, logs).outcome);
  expect(outcomes).toEqual(["proceed", "deny", "proceed"]);
});
