import { EventEmitter, once } from "node:events";
import { expect, test } from "vitest";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { stepSchema } from "@/lib/rules/step";
import { testServer } from "@/lib/testing/server";
import { recordBody } from "./record-body";
import { recordStep } from "./record-step";
import { prepareAgain, writeInOrder } from "./run-order";
import { packStep } from "./sent-step";

const claim = (text) => ({ text, confidence: "known", cites: ["seen"] });
const STEPS = [
  { id: "seen", run: "run", stage: "observe", content: "The order weighs 17 kg." },
  { id: "right", run: "run", stage: "respond", content: "17 kg.", claims: [claim("It weighs 17 kg.")] },
  { id: "wrong", run: "run", stage: "respond", content: "71 kg.", claims: [claim("It weighs 71 kg.")] },
  { id: "call", run: "run", stage: "decide", tool: "ship" },
  { id: "first", run: "child", parentRun: "run", stage: "observe", content: "Ship it." },
];

test("steps that are sent together keep their order, and a response is compared with those before it", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const { answers } = await ada.ok("POST", "/v1/steps", { steps: STEPS });
  expect(answers.map(({ outcome }) => outcome)).toEqual(["proceed", "proceed", "deny", "proceed", "proceed"]);
  expect((await entries("step")).map(({ leaf }) => leaf.step)).toEqual(STEPS.map(({ id }) => id));
});

test("steps that waited while the policy changed are judged by the one in force, in their order", async () => {
  const { admin, core, entries } = await testServer();
  const caller = await authenticateSecret(core, (await admin.addAgent("ada")).key);
  // Nothing can be loaded from the store while the gate is shut.
  await Promise.all([admin.ok("GET", "/v1/me"), core.writer.view(rosterView)]);
  const gate = new EventEmitter();
  const entered = once(gate, "entered");
  const locked = core.writer.writeGrouped("other", () => gate.emit("entered") && once(gate, "opened"));
  await entered;
  const saved = admin.ok("PUT", "/v1/agents/ada/policy", { maxCycles: 7 });
  await expect.poll(() => core.writer.queued).toBeGreaterThan(0);
  const answers = STEPS.map((step) => recordStep(core, caller, packStep(stepSchema.parse(step), 100)));
  await expect.poll(() => core.writer.queued).toBeGreaterThan(2);
  gate.emit("opened");
  await Promise.all([locked, saved, ...answers]);

  const [{ leaf: change }] = await entries("policy.saved");
  const steps = (await entries("step")).map(({ leaf }) => leaf);
  expect(steps.map(({ step }) => step)).toEqual(STEPS.map(({ id }) => id));
  expect(steps.map(({ policy }) => policy.agent)).toEqual(steps.map(({ seq }) => Number(seq > change.seq)));
});

test("a small step waits for a large one of its run, and a step of another run does not", async () => {
  const { admin, core, entries } = await testServer();
  const caller = await authenticateSecret(core, (await admin.addAgent("ada")).key);
  const send = (id, run, content) =>
    recordBody(core, caller, Buffer.from(JSON.stringify({ id, run, stage: "observe", content })));
  await Promise.all([
    send("large", "run", "word ".repeat(200_000)),
    send("small", "run", "Hi."),
    send("other", "2", "Hi."),
  ]);
  expect((await entries("step")).map(({ leaf }) => leaf.step)).toEqual(["other", "large", "small"]);
});

test("a write that is prepared again keeps its place, past one that fails and one that was prepared without it", async () => {
  const { core } = await testServer();
  const [written, gate] = [[], new EventEmitter()];
  let attempts = 0;
  const send = (prepare) => writeInOrder(core, "ada", { run: "run" }, prepare);
  const first = send(async () => {
    if (attempts++ > 0) await Promise.all([once(gate, "go on"), gate.emit("away")]);
    return { write: async () => (attempts === 1 ? prepareAgain : written.push("first")) };
  });
  await once(gate, "away");
  const slow = send(async () => {
    const seen = [...written];
    await first;
    return { write: async () => written.push(`slow saw ${seen}`) };
  });
  const failing = send(() => Promise.reject(new Error("lost"))).catch(({ message }) => message);
  const last = send(async () => ({ write: async () => written.push("last") }));
  gate.emit("go on");
  expect((await Promise.all([slow, failing, last]))[1]).toBe("lost");
  expect(written).toEqual(["first", "slow saw first", "last"]);
});
