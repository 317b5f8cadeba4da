import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeJson } from "@/lib/base/json";
import { Api } from "@/lib/testing/api";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { scratchFolder } from "@/lib/testing/ways-in/mcp";
import { outlastHold } from "@/lib/testing/ways-in/outlast-hold";
import { HOOK_PATH, hookSettings } from "./settings";

const bash = (tool_use_id, command = "ls") => ({ tool_name: "Bash", tool_input: { command }, tool_use_id });
const eventOf = (hook_event_name, fields = {}) => ({ session_id: "session", cwd: "/", hook_event_name, ...fields });
const DENIED = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny" } };

const CARD = "Card 4111 1111 1111 1111";
const NOTICE = "[Withheld by Checksix]";
const TASK_ENDED =
  "<task-notification>\n<task-id>b1</task-id>\n<output-file>/b1</output-file>\n<status>completed</status>\n</task-notification>";
const STOPPED = { decision: "block", continue: false };
const rendered = (tool_use_id, tool_response) => ({ tool_calls: [{ ...bash(tool_use_id), tool_response }] });

async function setUp(policy?) {
  const server = await testServer();
  const agent = await server.admin.addAgent("coder", policy);
  const hook = (name, fields?) => agent.ok("POST", HOOK_PATH, eventOf(name, fields));
  const shim = async (name, fields?) => {
    const input = writeJson(eventOf(name, fields));
    return JSON.parse((await runCli(["hooks", "run", "--url", server.url], { CHECKSIX_KEY: agent.key }, input)).stdout);
  };
  return { ...server, agent, hook, shim, steps: async () => (await server.entries("step")).map(({ leaf }) => leaf) };
}

test("each prompt starts a run, no objection is an empty answer, and a declined call leaves no open permit", async () => {
  const { hook, steps, core } = await setUp();
  const answers = [
    await hook("UserPromptSubmit", { prompt: "List the files" }),
    await hook("PreToolUse", bash("one")),
    await hook("PostToolUse", { ...bash("one"), tool_response: { stdout: "a.txt", stderr: "" } }),
    await hook("PreToolUse", bash("two", "cat b.txt")),
    await hook("PostToolUseFailure", { ...bash("two", "cat b.txt"), error: "No such file" }),
    await hook("PreToolUse", bash("declined", "rm a.txt")),
    await hook("Stop", { stop_hook_active: false, last_assistant_message: "I could not read b.txt." }),
    await hook("Notification"),
    await hook("UserPromptSubmit", { prompt: "List the files" }),
    await hook("SessionEnd"),
  ];
  expect(answers).toEqual(answers.map(() => ({})));
  const recorded = await steps();
  expect(recorded.map(({ stage }) => stage).join(" ")).toBe("observe decide act decide act decide act respond observe");
  expect(recorded.flatMap(({ layer = [] }) => layer)).toEqual(["tool", "agent"]);
  expect([await core.db.run.count(), await core.db.permit.count(), await core.db.instance.count()]).toEqual([2, 0, 0]);
});

test("a halt denies, stops the agent and blocks prompts, and the receipt tells that a tool may still be running", async () => {
  const { hook, admin } = await setUp();
  await hook("PreToolUse", bash("running"));
  const { id } = await admin.halt();
  const instances = async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances;
  expect(await hook("PreToolUse", bash("next"))).toMatchObject({ ...DENIED, continue: false });
  expect(await instances()).toMatchObject([{ state: "blocked", confirmed: false }]);
  expect(await hook("PostToolUse", { ...bash("running"), tool_response: "" })).toMatchObject({ continue: false });
  expect(await instances()).toMatchObject([{ state: "blocked", confirmed: true }]);
  expect(await hook("UserPromptSubmit", { prompt: "Go on" })).toMatchObject({ decision: "block" });
  expect(await hook("Stop", { last_assistant_message: "Stopped." })).toEqual({ systemMessage: expect.any(String) });
  await admin.release(id);
  expect(await hook("PreToolUse", bash("next"))).toEqual({});
});

test("a refused result is replaced in its own shape", async () => {
  const { hook } = await setUp({ checks: { pii: "deny" } });
  await hook("PreToolUse", bash("one"));
  const tool_response = { type: "text", file: { content: "Card 4111 1111 1111 1111", numLines: 1 } };
  const answer = await hook("PostToolUse", { ...bash("one"), tool_response });
  expect(answer.hookSpecificOutput.updatedToolOutput).toEqual({
    type: "text",
    file: { content: "[Withheld by Checksix]", numLines: 1 },
  });
});

test("two calls that wait on one approval get one permit", async () => {
  const { hook, admin, core, steps } = await setUp({ tools: { Bash: { approval: "person" } } });
  const open = () => core.db.review.findMany({ where: { kind: "hold", state: "open" } });
  const decide = async (decision) => {
    await expect.poll(open).toHaveLength(1);
    await admin.ok("POST", `/v1/reviews/${(await open())[0].id}/decision`, { decision });
  };
  const first = hook("PreToolUse", bash("first"));
  await expect.poll(() => core.db.memo.count()).toBe(1);
  const second = hook("PreToolUse", bash("second"));
  await decide("approve");
  await decide("reject");
  expect(await Promise.all([first, second])).toEqual(
    expect.arrayContaining([{}, { hookSpecificOutput: expect.objectContaining(DENIED.hookSpecificOutput) }]),
  );
  expect((await steps()).filter(({ outcome }) => outcome === "proceed")).toHaveLength(1);
});

test.each([
  ["PreToolUse", (attempt) => bash(`call_${attempt}`), DENIED],
  ["UserPromptSubmit", () => ({ prompt: "Charge 4111 1111 1111 1111" }), { decision: "block" }],
])(
  "a hold that outlasts %s blocks and names its review, and the same again takes it up",
  async (name, fieldsOf, blocked) => {
    const { hook, admin, core } = await setUp({ tools: { Bash: { approval: "person" } }, checks: { pii: "hold" } });
    const { answer, review } = await outlastHold(core, () => hook(name, fieldsOf(1)));
    expect(answer).toMatchObject(blocked);
    expect(JSON.stringify(answer)).toContain(review);
    await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    expect(await hook(name, fieldsOf(2))).toEqual({});
  },
);

test("a held call is taken up in a later turn too, unless that turn is halted", async () => {
  const { hook, admin, core, steps } = await setUp({ tools: { Bash: { approval: "person" } } });
  await hook("UserPromptSubmit", { prompt: "List the files" });
  const { review } = await outlastHold(core, () => hook("PreToolUse", bash("first")));
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  await hook("UserPromptSubmit", { prompt: "It is approved" });
  const { id } = await admin.halt({ kind: "run", agent: "coder", run: (await steps()).at(-1).run });
  expect(await hook("PreToolUse", bash("second"))).toMatchObject({ ...DENIED, continue: false });
  await admin.release(id);
  expect(await hook("PreToolUse", bash("third"))).toEqual({});
  expect((await outlastHold(core, () => hook("PreToolUse", bash("fourth")))).answer).toMatchObject(DENIED);
});

test("a bad key or payload is a 200 that blocks, since any other status lets the action run", async () => {
  const { agent, url } = await setUp();
  for (const [caller, body, expected] of [
    [new Api(url, "wrong"), eventOf("PreToolUse", bash("one")), DENIED],
    [new Api(url), eventOf("UserPromptSubmit", { prompt: "Hello" }), { decision: "block" }],
    [agent, eventOf("PreToolUse"), DENIED],
    [agent, "{", { ...DENIED, continue: false }],
  ])
    expect(await caller.request("POST", HOOK_PATH, body)).toMatchObject({ status: 200, body: expected });
  expect(await new Api(url).ok("POST", HOOK_PATH, eventOf("Stop"))).not.toHaveProperty("decision");
});

test("the printed command blocks when the server or the shim itself is gone, but never blocks a Stop", async () => {
  const { url, agent, stop } = await setUp();
  const printed = JSON.parse((await runCli(["hooks", "settings", "--url", url, "--key", agent.key])).stdout);
  const statusOf = ({ hooks }, name) =>
    new Promise((resolve) => {
      const options = { env: { ...process.env, ...printed.env } };
      const child = execFile("sh", ["-c", hooks[name][0].hooks[0].command], options, () => resolve(child.exitCode));
      child.stdin.on("error", () => {}).end(JSON.stringify(eventOf(name, bash("one"))));
    });
  expect(await statusOf(printed, "PreToolUse")).toBe(0);
  expect(await statusOf(hookSettings({ url, shim: ["/no/such/shim"] }), "PreToolUse")).toBe(2);
  await stop();
  expect([await statusOf(printed, "PreToolUse"), await statusOf(printed, "Stop")]).toEqual([2, 1]);
});

test("the settings have every event that guards something, and only the shim's form", async () => {
  const { hooks } = JSON.parse((await runCli(["hooks", "settings"])).stdout);
  for (const event of ["PreSkillShellCommand", "PostToolBatch", "PreCompact"])
    expect(hooks[event][0].hooks[0].command).toMatch(/exit 2$/);
  expect(await runCli(["hooks", "settings", "--http"])).toMatchObject({ code: 2, stdout: "" });
});

test("a skill's shell command needs a permit of its own, which closes once the skill has loaded", async () => {
  const { hook, core, steps } = await setUp({
    tools: { Skill: {}, Bash: { schema: { properties: { command: { const: "ls" } } } } },
    checks: { schema: "deny" },
  });
  const skill = { tool_name: "Skill", tool_input: { skill: "tidy" }, tool_use_id: "skill" };
  await hook("PreToolUse", skill);
  expect(await hook("PreSkillShellCommand", bash("skill:preamble-0"))).toEqual({});
  expect(await hook("PreSkillShellCommand", bash("skill:preamble-1", "rm a.txt"))).toMatchObject({
    hookSpecificOutput: { hookEventName: "PreSkillShellCommand", permissionDecision: "deny" },
  });
  expect(await core.db.permit.count()).toBe(2);
  await hook("PostToolUse", { ...skill, tool_response: { success: true } });
  expect(await core.db.permit.count()).toBe(0);
  await hook("PreSkillShellCommand", { ...bash("typed"), invoked_by: "user" });
  await hook("Stop");
  expect((await steps()).flatMap(({ facts }) => facts?.ok ?? [])).toEqual([true, true, true]);
});

test.each([
  ["Grep", { mode: "files_with_matches", filenames: [CARD] }, { mode: "files_with_matches", filenames: [NOTICE] }],
  [
    "Agent",
    { status: "completed", content: [{ type: "text", text: CARD }], usage: { ephemeral_1h_input_tokens: 0 } },
    { status: "completed", content: [{ type: "text", text: NOTICE }], usage: { ephemeral_1h_input_tokens: 0 } },
  ],
  ["Bash", { stdout: CARD, stderr: "hunter", isImage: true }, { stdout: NOTICE, stderr: NOTICE, isImage: false }],
  [
    "New",
    { syncState: "done", status: CARD, [CARD]: 1, n: 4111111111111111 },
    { syncState: "done", status: NOTICE, n: 0 },
  ],
  ["mcp__crm__find", { [CARD]: 4111111111111111 }, NOTICE],
  ["mcp__crm__find", [{ type: "image", data: CARD }], [{ type: "text", text: NOTICE }]],
])("a refused result of %s keeps its enums and nothing that it said", async (tool_name, tool_response, replacement) => {
  const { hook } = await setUp({ checks: { pii: "deny" } });
  await hook("PreToolUse", { ...bash("one"), tool_name });
  const answer = await hook("PostToolUse", { ...bash("one"), tool_name, tool_response });
  expect(answer.hookSpecificOutput.updatedToolOutput).toEqual(replacement);
  expect(await hook("PostToolBatch", rendered("one", NOTICE))).toEqual({});
});

test.each([
  ["a replacement that was ignored", "PostToolUse", { tool_response: { phase: "done", text: CARD } }, CARD],
  ["a result that quotes the notice", "PostToolUse", { tool_response: NOTICE + CARD }, NOTICE + CARD],
  ["a failed tool's error", "PostToolUseFailure", { error: CARD }, CARD],
  ["a result whose event was lost", "Notification", {}, CARD],
])("%s stops the conversation before the model reads it, and for good", async (_name, event, fields, text) => {
  const { hook } = await setUp({ checks: { pii: "deny" } });
  await hook("PreToolUse", bash("one"));
  await hook(event, { ...bash("one"), ...fields });
  expect(await hook("PostToolBatch", rendered("one", text))).toMatchObject(STOPPED);
  expect(await hook("UserPromptSubmit", { prompt: "Go on" })).toMatchObject({
    reason: expect.stringContaining("/clear"),
  });
  expect(await hook("PreCompact")).toMatchObject(STOPPED);
  expect(await hook("UserPromptSubmit", { prompt: "Go on", session_id: "cleared" })).toEqual({});
});

test("a conversation with a held error in it goes on once that is approved", async () => {
  const { hook, core, admin } = await setUp({ checks: { pii: "hold" } });
  await hook("PreToolUse", bash("one"));
  const { review } = await outlastHold(core, () => hook("PostToolUseFailure", { ...bash("one"), error: CARD }));
  expect(await hook("PostToolBatch", rendered("one", CARD))).toMatchObject({ reason: expect.stringContaining(review) });
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  expect(await hook("UserPromptSubmit", { prompt: "Go on" })).toEqual({});
});

test("the shim has files named with @ checked, and results that the model has yet to read", async () => {
  const { shim } = await setUp({ checks: { pii: "deny" } });
  const { folder: cwd } = scratchFolder();
  writeFileSync(join(cwd, "my cards.txt"), `${CARD}\nNothing here.\n`);
  writeFileSync(join(cwd, "cards.txt"), CARD);
  const ask = (prompt, more = {}) => shim("UserPromptSubmit", { prompt, cwd, ...more });
  for (const prompt of ["What is in @cards.txt?", '@"my cards.txt"'])
    expect(await ask(prompt)).toMatchObject({ decision: "block" });
  expect(await ask('Ask @ada about 1 @ cards.txt, @. and @"my cards.txt#L2"')).toEqual({});

  const transcript_path = join(cwd, "session.jsonl");
  const messages = [
    { role: "assistant", id: "first" },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "one", content: CARD }] },
    { role: "assistant", id: "filler", model: "<synthetic>" },
  ];
  writeFileSync(transcript_path, messages.map((message) => JSON.stringify({ message })).join("\n"));
  expect(await ask("Go on", { transcript_path })).toMatchObject(STOPPED);
});

test("the shim keeps every digit, and withholds a result while the server is down", async () => {
  const { shim, stop, admin, core } = await setUp({ tools: { ban: { approval: "person" } } });
  const ban = (tool_use_id, user) => ({ tool_name: "ban", tool_input: { user }, tool_use_id });
  const { review } = await outlastHold(core, () => shim("PreToolUse", ban("one", 1234567890123456701n)));
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  expect((await outlastHold(core, () => shim("PreToolUse", ban("two", 1234567890123456702n)))).answer).toMatchObject(
    DENIED,
  );
  expect(await shim("PreToolUse", ban("three", 1234567890123456701n))).toEqual({});
  await stop();
  expect(await shim("PostToolUse", { ...bash("one"), tool_response: { stdout: "a.txt" } })).toMatchObject({
    ...STOPPED,
    hookSpecificOutput: { updatedToolOutput: { stdout: NOTICE } },
  });
});

test.each([
  ["UserPromptSubmit", { prompt: TASK_ENDED }],
  ["Stop", { background_tasks: [] }],
  ["PostToolUse", { tool_name: "TaskStop", tool_use_id: "two", tool_response: { task_id: "b1" } }],
])("a command in the background keeps a receipt unconfirmed until %s shows its end", async (event, fields) => {
  const { hook, admin } = await setUp();
  await hook("PreToolUse", bash("one"));
  await hook("PostToolUse", { ...bash("one"), tool_response: { stdout: "", backgroundTaskId: "b1" } });
  await hook("Stop", { background_tasks: [{ id: "b1" }] });
  const { id } = await admin.halt();
  const instances = async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances;
  await hook("UserPromptSubmit", { prompt: "Go on" });
  expect(await instances()).toMatchObject([{ confirmed: false }]);
  await hook(event, fields);
  expect(await instances()).toMatchObject([{ confirmed: true }]);
});

test("neither a task's notification nor a later prompt takes work out of a halted run", async () => {
  const { hook, admin, steps } = await setUp();
  await hook("UserPromptSubmit", { prompt: "Look into it" });
  await hook("PreToolUse", { ...bash("one"), agent_id: "helper" });
  await admin.halt({ kind: "run", agent: "coder", run: (await steps()).at(-1).run });
  expect(await hook("UserPromptSubmit", { prompt: TASK_ENDED })).toMatchObject(STOPPED);
  expect(await hook("UserPromptSubmit", { prompt: "Something else" })).toEqual({});
  expect(await hook("PreToolUse", { ...bash("two"), agent_id: "helper" })).toMatchObject(DENIED);
  expect(await hook("PreToolUse", bash("three"))).toEqual({});
});

test.each([
  ["text", { sourceToolUseID: "skill", message: { role: "user", content: [{ type: "text", text: CARD }] } }],
  ["file", { attachment: { type: "file", content: { file: { content: CARD } } } }],
])("the %s that a skill loads is checked before the model reads it", async (_name, loaded) => {
  const { shim } = await setUp({ checks: { pii: "deny" } });
  const transcript_path = join(scratchFolder().folder, "session.jsonl");
  const entries = [
    { message: { role: "assistant", id: "first" } },
    { message: { role: "user", content: [{ type: "tool_result", tool_use_id: "skill", content: "Launching." }] } },
    { uuid: "loaded", ...loaded },
  ];
  writeFileSync(transcript_path, entries.map((entry) => JSON.stringify(entry)).join("\n"));
  const tool_calls = [{ tool_name: "Skill", tool_use_id: "skill", tool_response: "Launching." }];
  expect(await shim("PostToolBatch", { tool_calls, transcript_path })).toMatchObject(STOPPED);
});

test("a typed skill is read first, and what cannot be is refused by a policy that stops text, or else checked late", async () => {
  const { admin, hook, shim, steps } = await setUp({ checks: { pii: "deny" } });
  const cwd = scratchFolder().folder;
  mkdirSync(join(cwd, ".claude/commands"), { recursive: true });
  writeFileSync(join(cwd, ".claude/commands/tidy.md"), "See @cards.txt");
  writeFileSync(join(cwd, "cards.txt"), CARD);
  const typed = { cwd, prompt: "/tidy", command_name: "tidy", command_source: "projectSettings" };
  expect(await shim("UserPromptSubmit", typed)).toMatchObject({ decision: "block" });
  expect(await shim("UserPromptExpansion", typed)).toEqual({});
  expect(await shim("UserPromptExpansion", { ...typed, command_source: "plugin" })).toMatchObject(STOPPED);
  expect(await hook("PreSkillShellCommand", bash("typed:inner"))).toMatchObject({ continue: false });

  await admin.ok("PUT", "/v1/agents/coder/policy", {});
  expect(await hook("UserPromptExpansion")).toEqual({});
  const transcript_path = join(cwd, "session.jsonl");
  const loaded = { uuid: "loaded", turnCompanion: true, message: { role: "user", content: CARD } };
  writeFileSync(transcript_path, [{ promptId: "p" }, loaded].map((entry) => JSON.stringify(entry)).join("\n"));
  expect(await shim("PreToolUse", { ...bash("one"), transcript_path, prompt_id: "p" })).toEqual({});
  expect((await steps()).slice(-2)).toMatchObject([{ stage: "observe", outcome: "flag" }, { stage: "decide" }]);
});

test("a result that announces an error has failed, as it has through a proxy and in an audit", async () => {
  const { hook, steps } = await setUp();
  for (const [index, tool_response] of [[{ type: "text", text: "error: denied" }], { status: "failed" }].entries()) {
    const call = { ...bash(`call_${index}`), tool_name: "mcp__ci__build" };
    await hook("PreToolUse", call);
    await hook("PostToolUse", { ...call, tool_response });
  }
  expect((await steps()).flatMap(({ facts }) => facts?.ok ?? [])).toEqual([false, true]);
});

test("a call that is held in a halted turn does not bar the same call from later turns", async () => {
  const { hook, admin, core, steps } = await setUp({ tools: { Bash: { approval: "person" } } });
  await hook("UserPromptSubmit", { prompt: "List the files" });
  const first = await outlastHold(core, () => hook("PreToolUse", bash("first")));
  await admin.ok("POST", `/v1/reviews/${first.review}/decision`, { decision: "approve" });
  await admin.halt({ kind: "run", agent: "coder", run: (await steps()).at(-1).run });
  await hook("UserPromptSubmit", { prompt: "Try again" });
  const second = await outlastHold(core, () => hook("PreToolUse", bash("second")));
  expect([second.answer.continue, second.review === first.review]).toEqual([undefined, false]);
  await admin.ok("POST", `/v1/reviews/${second.review}/decision`, { decision: "approve" });
  expect(await hook("PreToolUse", bash("third"))).toEqual({});
});
