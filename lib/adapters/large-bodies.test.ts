// A large body is read in a worker, and must come out as a small one does.

import { expect, test } from "vitest";
import { IS_LONG } from "@/lib/testing/server";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { proxiedAgent } from "@/lib/testing/ways-in/proxied";
import { frameOf, PROVIDER_KEY, wholeOf } from "@/lib/testing/ways-in/upstream";
import { HOOK_PATH } from "./hooks/settings";

const CHAT = "/proxy/openai/v1/chat/completions";
const LONG = "The parcel left the depot. ".repeat(6000);
const user = (content) => ({ role: "user", content });
const chunk = (delta, finish_reason = null) => frameOf({ choices: [{ index: 0, delta, finish_reason }] });

async function setUp(policy?) {
  const server = await proxiedAgent(policy);
  const steps = async () => (await server.entries("step")).map(({ leaf, content }) => ({ ...content.step, ...leaf }));
  return { ...server, steps };
}

test.runIf(IS_LONG)(
  "long messages, calls, results and replies, in every protocol, are recorded once and in order",
  async () => {
    const { admin, upstream, steps, core } = await setUp();
    for (const [at, { open }] of MODEL_CLIENTS.entries()) {
      const agent = await admin.addAgent(`agent-${at}`);
      const [chat, args] = [open(agent), { id: 7, note: `${LONG}${agent.name}` }];
      upstream.script.push({ text: `${LONG}${PROVIDER_KEY}`, calls: [{ tool: "save", args }] });
      chat.user(`${LONG}${agent.key}`);
      const { text, calls } = await chat.ask();
      expect([text, calls[0].args]).toEqual([`${LONG}[provider key]`, args]);
      chat.result(calls[0].id, `Saved. ${LONG}`);
      await chat.ask();
      const own = (await steps()).filter((step) => step.agent === agent.name);
      expect(own.map(({ stage }) => stage)).toEqual(["observe", "orient", "decide", "act", "respond"]);
      expect([own[1].content, own[2].args, own[3].output]).toEqual([text, args, `Saved. ${LONG}`]);
      expect(upstream.received.at(-1).body).toContain("[Checksix key]");
    }
    expect([await core.db.permit.count(), await core.db.run.count()]).toEqual([0, MODEL_CLIENTS.length]);
  },
);

test("a history of many pages is checked in full, once, and what passes a limit is refused", async () => {
  const { agent, upstream, steps } = await setUp({ checks: { pii: "deny" } });
  const messages = Array.from({ length: 250 }, (_, n) => user(`Note ${n}. ${"word ".repeat(30)}`));
  await agent.ok("POST", CHAT, { messages });
  await agent.ok("POST", CHAT, {
    messages: [...messages, { role: "assistant", content: "That is all." }, user("More")],
  });
  const observed = (await steps()).filter(({ stage }) => stage === "observe").map(({ content }) => content);
  expect(observed).toEqual([...messages.map(({ content }) => content), "More"]);

  const refusalOf = async (sent) => (await agent.request("POST", CHAT, { messages: sent })).body.error.message;
  expect(await refusalOf(messages.with(150, user("My card is 4111 1111 1111 1111")))).toMatch(/denied/);
  expect(await refusalOf(Array(1001).fill({ role: "tool", content: "Done." }))).toMatch(/at most 1000 new results/);
  const tool_calls = Array(1001).fill({ id: "c", function: { name: "save", arguments: "{}" } });
  upstream.script.push(wholeOf({ choices: [{ message: { tool_calls } }] }));
  expect(await refusalOf([user("Save all")])).toMatch(/more than 1000 calls/);
});

test("a reply that one step could not hold is checked to its end, and charged once", async () => {
  const { agent, upstream, charged } = await setUp({ checks: { pii: "deny" } });
  upstream.script.push({ text: `${LONG.repeat(27)}The card is 4111 1111 1111 1111.` });
  expect((await agent.request("POST", CHAT, { messages: [user("Hi")] })).body.error.message).toMatch(/denied/);
  expect(await charged()).toHaveLength(1);
});

test("text goes on streaming after a large frame, each piece once, and a halt still cuts and charges it", async () => {
  const { url, admin, agent, upstream, steps } = await setUp();
  let model;
  upstream.script.push((to) => {
    model = to.writeHead(200, { "content-type": "text/event-stream" });
    model.write(chunk({ content: "First. " }) + chunk({ content: LONG }) + chunk({ content: "Second. " }));
  });
  const body = JSON.stringify({ messages: [user("Hi")], stream: true });
  const answer = await fetch(url + CHAT, { method: "POST", headers: { authorization: `Bearer ${agent.key}` }, body });
  let text = "";
  const reading = (async () => {
    for await (const bytes of answer.body) text += Buffer.from(bytes);
  })();
  await expect.poll(() => text.includes("Second")).toBe(true);
  const call = { index: 0, id: "c", function: { name: "purge", arguments: "{}" } };
  model.write(chunk({ content: "Third." }) + chunk({ tool_calls: [call] }));
  await expect.poll(() => text.includes("Third")).toBe(true);
  await admin.halt();
  await reading;
  expect(text.match(/First|Second|Third|purge|^event: error/gm)).toEqual(["First", "Second", "Third", "event: error"]);
  await expect
    .poll(async () => (await steps()).find(({ usage }) => usage)?.content)
    .toBe(`First. ${LONG}Second. Third.`);
});

test("a hook's long call and result are judged, and even a stranger's long event is refused in its own shape", async () => {
  const { agent, admin, steps } = await setUp({ checks: { pii: "deny" } });
  const call = { session_id: "s", tool_name: "Write", tool_use_id: "t", tool_input: { content: LONG } };
  const hook = (hook_event_name, fields = {}, as = agent) =>
    as.ok("POST", HOOK_PATH, { hook_event_name, ...call, ...fields });
  expect([await hook("UserPromptSubmit", { prompt: LONG }), await hook("PreToolUse")]).toEqual([{}, {}]);
  expect(await hook("PostToolUse", { tool_response: { stdout: `${LONG} Card 4111 1111 1111 1111` } })).toMatchObject({
    hookSpecificOutput: { updatedToolOutput: { stdout: "[Withheld by Checksix]" } },
  });
  expect(await steps()).toMatchObject([
    { content: LONG },
    { args: call.tool_input },
    { stage: "act", outcome: "deny" },
  ]);
  const reasonOf = async (tool_input) =>
    (await hook("PreToolUse", { tool_use_id: "u", tool_input })).hookSpecificOutput.permissionDecisionReason;
  expect(await reasonOf({ content: LONG.repeat(35) })).toMatch(/arguments are larger than the limit/);
  expect(await reasonOf(Array(2_200_000).fill(0))).toMatch(/limit of 2000000 values/);
  expect(await hook("Stop", {}, admin)).toEqual({ systemMessage: expect.stringContaining("could not judge") });
});

test("a small request with a large field that is not known is answered, and a fault in it is named", async () => {
  const { agent, admin } = await setUp();
  const padding = Array(20_000).fill([]);
  const observation = { id: "o", source: "SELF", peerInfluence: 0, preemptionIndicators: 0, randomized: false };
  const guard = async (as, body) => (await as.request("POST", "/v1/guard", body)).body;
  expect(await guard(agent, { observation: { ...observation, padding } })).toEqual(await guard(agent, { observation }));
  expect(await guard(agent, { observation: { ...observation, id: padding } })).toMatchObject({
    path: "observation.id",
  });
  expect(await guard(admin, { observation, padding })).toMatchObject({ status: 400, path: "padding" });
});
