import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { outlastHold } from "@/lib/gateway/testing/outlast-hold";
import { Api } from "@/lib/testing/api";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { HOOK_PATH, hookSettings } from "./settings";

const bash = (tool_use_id, command = "ls") => ({ tool_name: "Bash", tool_input: { command }, tool_use_id });
const eventOf = (hook_event_name, fields = {}) => ({ session_id: "session", cwd: "/", hook_event_name, ...fields });
const DENIED = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny" } };

async function setUp(policy?) {
  const server = await testServer();
  const agent = await server.admin.addAgent("coder", policy);
  const hook = (name, fields?) => agent.ok("POST", HOOK_PATH, eventOf(name, fields));
  return { ...server, agent, hook, steps: async () => (await server.entries("step")).map(({ leaf }) => leaf) };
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
  await expect.poll(() => core.db.memo.count()).toBe(2);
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
