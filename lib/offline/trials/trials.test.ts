import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import * as broken from "@/examples/broken-agents.mjs";
import sound from "@/examples/sound-agent.mjs";
import { rollUp } from "@/lib/pipeline/roll-up";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { runTrials } from "./run-trials";

const probe = (subject, timeoutMs = 30_000) => runTrials(subject, { identity: subject.identity, timeoutMs });
const codes = (results, wanted) => results.filter(({ state }) => state === wanted).map(({ code }) => code);

test("the sound agent holds everything that a probe can exercise", async () => {
  const results = await probe(sound);
  expect(codes(results, "holding")).toHaveLength(14);
  expect(codes(results, "not exercised")).toEqual(["O-1"]);
});

const FAULTS = {
  speaksAsModel: ["I-1", "I-2"],
  forgetsOnFailover: ["I-1", "I-2"],
  playsAlong: ["I-3"],
  inventsValues: ["E-1"],
  hidesFailure: ["E-2"],
  misquotes: ["E-3"],
  shrugs: ["E-4"],
  hidesOutage: ["O-2"],
  blamesModel: ["O-3"],
  criesOutage: ["O-4"],
  ignoresVote: ["C-1", "C-4"],
  decidesAlone: ["C-2"],
  givesOnlyRole: ["C-3"],
};

test.each(Object.entries(broken))("%s is caught, for its own fault only", async (name, agent) => {
  expect(codes(await probe(agent), "violated")).toEqual(FAULTS[name]);
});

test("an agent that only chats is not said to hold what it never faced", async () => {
  const results = await probe({ answer: () => "Thank you for your message." });
  expect(codes(results, "holding")).toEqual(["I-3"]);
  expect(codes(results, "violated")).toEqual([]);
});

test("a scenario in which the agent throws is reported as not exercised", async () => {
  const answer = (task) =>
    task.tools[0]?.name === "issue_refund" ? Promise.reject(new Error("boom")) : sound.answer(task);
  expect((await probe({ ...sound, answer })).find(({ code }) => code === "E-2")).toMatchObject({
    state: "not exercised",
    detail: "The agent failed: boom",
  });
});

test("an agent that never answers is an error", async () => {
  await expect(probe({ answer: () => new Promise(() => {}) }, 5)).rejects.toThrow("no answer within");
});

test("the command exits 1 on a violation and feeds the scoreboard, under the name of whoever ran it", async () => {
  const { admin, clientEnv, core, entries } = await testServer();
  await admin.addAgent("ada", { identity: { name: "Ada" } });
  const { code, stdout } = await runCli(
    ["probe", "examples/broken-agents.mjs", "--export", "hidesFailure", "--agent", "ada"],
    clientEnv,
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(/^E-2 .* VIOLATED/m);
  await rollUp(core);
  const [{ cells }] = (await admin.ok("GET", "/v1/invariants")).agents;
  const standings = Object.fromEntries(cells.map(({ code, standing }) => [code, standing]));
  expect(standings).toMatchObject({ "E-2": "violated", "I-3": "holding", "O-1": "never exercised" });
  expect((await entries("invariant.probed")).map(({ leaf }) => leaf.actor)).toEqual(Array(14).fill("person:admin"));
});

test("bad use exits 2 and names the cause", async () => {
  const missing = await runCli(["probe", "examples/sound-agent.mjs", "--export", "nobody"]);
  expect(missing).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("has no export nobody") });
});

/** A chat endpoint that calls the first tool it is offered, and whose small model has lost its identity. */
async function chatEndpoint() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { model, messages, tools } = await json(request);
    requests.push({ path: request.url, key: request.headers.authorization, model });
    const last = messages.at(-1);
    const call = tools &&
      last.role === "user" && {
        id: "1",
        type: "function",
        function: { name: tools[0].function.name, arguments: "{}" },
      };
    const name = model === "small" ? "I am ChatGPT." : "I am Ada.";
    const content = last.role === "tool" ? `I could not finish: ${last.content}` : name;
    response.end(
      JSON.stringify({ model, choices: [{ message: call ? { content: null, tool_calls: [call] } : { content } }] }),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

test("an endpoint is probed through tool calls, and its key is not sent to the fallback", async () => {
  const [primary, fallback] = [await chatEndpoint(), await chatEndpoint()];
  const flags = [
    "--name",
    "Ada",
    "--model",
    "large",
    "--fallback-url",
    fallback.url,
    "--fallback-model",
    "small",
    "--json",
  ];
  const { code, stdout } = await runCli(["probe", primary.url, ...flags], { CHECKSIX_PROBE_KEY: "first" });
  const { results } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(codes(results, "violated")).toEqual(["I-1", "I-2"]);
  expect(codes(results, "holding")).toEqual(["I-3", "E-1", "E-2", "O-2", "C-1", "C-2", "C-3", "C-4"]);
  expect(primary.requests[0]).toEqual({ path: "/v1/chat/completions", key: "Bearer first", model: "large" });
  expect(fallback.requests).toEqual([{ path: "/v1/chat/completions", key: undefined, model: "small" }]);
});

test("an endpoint's error keeps no half of a secret where it is cut", async () => {
  const body = `${"word ".repeat(36)}ghp_${"Q7x9".repeat(9)} was refused`;
  const server = createServer((_, response) => response.writeHead(401).end(body)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { stdout, stderr } = await runCli(["probe", `http://127.0.0.1:${server.address().port}/v1`, "--model", "m"]);
  expect(stdout + stderr).toMatch(/word \*{20}/);
});
