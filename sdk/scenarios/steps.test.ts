import { expect } from "vitest";
import { scenarios } from "./harness";

const scenario = scenarios();
const checksOf = ({ findings }) => findings.map(({ check }) => check);
const allowing = (tool: string) => ({ tools: { [tool]: {} }, checks: { "allow-list": "deny" } });

scenario(
  "a call is allowed, another denied, and a third over budget",
  { policy: { ...allowing("pay"), budget: { usd: 1.5 } } },
  async ({ program, steps, entries, openPermits }) => {
    const run = await program.run();
    const pay = (to) => run.call("pay", { returns: { receipt: 7 } }, { args: { to }, estimate: { usd: 1 } });
    expect(await pay("Bo")).toEqual({ receipt: 7 });
    await expect(run.call("purge")).rejects.toMatchObject({ name: "DeniedError", reason: "decision_rejected" });
    await expect(pay("Cy")).rejects.toMatchObject({ name: "HaltedError", reason: "budget_exhausted" });
    expect([await program.tool("pay"), await program.tool("purge")]).toMatchObject([{ calls: 1 }, { calls: 0 }]);
    expect(await steps()).toEqual(["decide proceed", "act proceed", "decide deny", "decide halt"]);
    expect((await entries("step")).slice(0, 2)).toMatchObject([
      { leaf: { instance: "one" }, content: { step: { tool: "pay", args: { to: "Bo" } } } },
      { content: { step: { output: { receipt: 7 } } } },
    ]);
    expect(await openPermits()).toBe(0);
  },
);

scenario(
  "a denial spares the run, and a check's halt stands until the run is reopened",
  { policy: { ...allowing("search"), maxCycles: 1 } },
  async ({ program, admin, agent }) => {
    const run = await program.run({ id: "task" });
    await expect(run.call("purge")).rejects.toMatchObject({ name: "DeniedError" });
    await expect(run.call("search")).rejects.toMatchObject({ reason: "cycle_limit" });
    await expect(run.resumed()).rejects.toMatchObject({ name: "HaltedError" });
    await admin.ok("POST", `/v1/agents/${agent}/runs/task/reopen`, { reason: "It needs more", extraCycles: 5 });
    expect(await run.call("search")).toBe("done");
  },
);

scenario(
  "a held tool runs once it is approved, and not when it is rejected or its run is halted",
  { policy: { tools: { pay: { approval: "person" } } } },
  async ({ program, admin, openHold, halt }) => {
    const [run, other] = [await program.run({ id: "a/b" }), await program.run()];
    const pay = (to) => run.call("pay", {}, { args: { to } });
    const payOnce = () => run.call("pay", {}, { args: { to: "Bo" }, id: "pay-bo" });
    const approved = payOnce();
    await admin.ok("POST", await openHold(), { decision: "approve" });
    expect(await approved).toBe("done");
    await expect(payOnce()).rejects.toMatchObject({ name: "DeniedError" });

    const rejected = pay("Cy");
    await admin.ok("POST", await openHold(), { decision: "reject" });
    await expect(rejected).rejects.toMatchObject({ name: "DeniedError", review: "rejected" });

    const halted = pay("Di");
    await openHold();
    await halt("a/b");
    await expect(halted).rejects.toMatchObject({ name: "HaltedError", reason: "kill_switch" });
    expect(await program.tool("pay")).toMatchObject({ calls: 1 });
    expect([await other.stopped(), (await other.observe("Still here.")).outcome]).toEqual([false, "proceed"]);
  },
);

scenario("a failure gets its layer from the error, and counts against the answer", {}, async ({ program, entries }) => {
  const run = await program.run();
  const errors = [{ message: "No stock" }, { message: "Busy", provider: true }, { message: "Down", layer: "memory" }];
  for (const [position, throws] of errors.entries())
    await expect(run.call(`tool${position}`, { throws })).rejects.toMatchObject({ message: throws.message });
  expect(checksOf(await run.act((await run.decide("manual")).id, { ok: false }))).not.toContain("O-3");
  const steps = await entries("step");
  expect(steps.flatMap(({ leaf }) => leaf.layer ?? [])).toEqual(["tool", "provider", "memory", "tool"]);
  expect(steps[1].content).toMatchObject({ step: { ok: false, error: { layer: "tool", message: "No stock" } } });

  const refund = await program.run();
  await expect(refund.call("refund", { throws: { message: "Request timed out" } })).rejects.toMatchObject({
    message: "Request timed out",
  });
  expect(checksOf(await refund.respond("The refund has been issued."))).toEqual(["E-2", "O-2"]);
});

scenario("an answer carries the model that the run last named", {}, async ({ program, entries }) => {
  await (await program.run({ id: "parent" })).observe("Review the plan.");
  const child = await program.run({ parentRun: "parent" });
  await child.orient("The plan needs a closer look.", { provider: "bedrock", model: "claude-sonnet-4-5" });
  expect((await child.respond("It is sound.")).outcome).toBe("proceed");
  await child.respond("It is still sound.", { model: "gpt-4o" });
  const answers = (await entries("step")).filter(({ leaf }) => leaf.stage === "respond");
  expect(answers.map(({ leaf }) => `${leaf.facts.provider} ${leaf.facts.model}`)).toEqual([
    "bedrock claude-sonnet-4-5",
    "openai gpt-4o",
  ]);
});

scenario("every digit of an integer above 2^53 reaches the ledger", {}, async ({ program, entries }) => {
  await (await program.run()).call("ban", { returns: 1234567890123456702n }, { args: { user: 1234567890123456701n } });
  expect((await entries("step")).map(({ content }) => content.step)).toMatchObject([
    { args: { user: "1234567890123456701" } },
    { output: "1234567890123456702" },
  ]);
});

scenario(
  "a result that cannot be sent is withheld, and its permit is closed",
  {},
  async ({ program, steps, entries, openPermits }) => {
    const run = await program.run();
    const tooDeep = JSON.parse(`${"[".repeat(70)}${"]".repeat(70)}`);
    await expect(run.call("count", { unsendable: true })).rejects.toMatchObject({
      name: expect.stringMatching(/^(Checksix|Lookup)Error$/),
    });
    await expect(run.call("price", {}, { usage: { usd: "free" } })).rejects.toMatchObject({ name: "RequestError" });
    await expect(run.call("dump", { bytes: 5_000_000 }, { usage: { tokens: 7 } })).rejects.toMatchObject({
      name: "RequestError",
      code: "body_too_large",
    });
    await expect(run.act((await run.decide("nest")).id, { ok: true, output: tooDeep })).rejects.toMatchObject({
      name: "RequestError",
      code: "body_too_deep",
    });
    expect(await steps()).toEqual(Array(4).fill(["decide proceed", "act proceed"]).flat());
    expect((await entries("step"))[5].content).toMatchObject({ step: { usage: { tokens: 7 } } });
    expect(await openPermits()).toBe(0);
  },
);

scenario("a wrong key is refused with the server's words", { unconnected: true }, async ({ program, connect }) => {
  await connect({ key: "nonsense" });
  await expect(program.ready()).rejects.toMatchObject({ name: "RequestError", status: 401 });
});

scenario(
  "a program that ends with a permit unused says goodbye",
  { endsProgram: true },
  async ({ program, entries, admin, agent }) => {
    await (await program.run()).decide("search");
    await program.exit();
    expect(await entries("instance.retired")).toMatchObject([{ leaf: { instance: "one", facts: { by: "goodbye" } } }]);
    expect((await admin.ok("GET", "/v1/instances")).instances.map((line) => line.agent)).not.toContain(agent);
  },
);

scenario(
  "closing stops work under a permit taken by hand, and says no goodbye while it goes on",
  { endsProgram: true },
  async ({ program, entries, halt, shows }) => {
    const run = await program.run();
    await run.decide("refund");
    await program.close();
    expect(await run.stopped()).toBe(true);
    await shows((await halt()).id, { state: "silent", openPermits: 1 });
    await program.exit();
    expect(await entries("instance.retired")).toEqual([]);
  },
);

scenario("a drawn choice is followed, and a peer's guess at it is counted", {}, async ({ program, entries }) => {
  const run = await program.run();
  const guess = { peer: "eve", point: "venue", anticipates: "north" };
  expect(await run.peerAction(guess)).toMatchObject({ state: "pending" });
  const options = ["north", "south"].map((choice) => ({ choice, utility: 1 }));
  const choice = await run.callDrawn({ point: "venue", options, maxRegret: 0.05, maxDelayMs: 5 });
  const [decided] = await entries("step");
  expect(decided.content.step).toMatchObject({ choice, args: { venue: choice }, options: ["north", "south"] });
  expect([decided.leaf.outcome, (await entries("draw.revealed")).length]).toEqual(["proceed", 1]);
});

scenario(
  "a committed call goes ahead after a shaped observation, however its numbers and keys are spelt",
  { policy: { maxPeerInfluence: 0.5 } },
  async ({ program }) => {
    const run = await program.run();
    const numbers = [0.1, -1.5e-7, 0.000001, 0.00001234, 1e21, 1.5e300, 2n ** 60n + 1n, true, null];
    const args = { numbers, 10: 'é\n"\u007f', 9: {}, "\uff5e": 1, "😀": 2 };
    const committed = await run.commit("bid", args);
    await run.observe("Bid high.", { source: { kind: "PEER_INFLUENCED", peer: "eve" } });
    expect(await run.decide("bid", args, committed)).toMatchObject({ outcome: "proceed", findings: [] });
  },
);

scenario("a voter sees every digit of a proposal, and its vote counts", {}, async ({ program, admin, agent }) => {
  const policy = { tools: { ban: { approval: { voters: [agent] } } } };
  const proposer = await admin.addAgent(`proposer-${agent}`, policy);
  const { review } = await proposer.decide("ban", { id: "d1", args: { user: 1234567890123456701n } });
  expect(await program.ballots()).toMatchObject([{ id: review, tool: "ban", args: { user: 1234567890123456701n } }]);
  expect(await program.vote(review, "approve", { provider: "acme" })).toMatchObject({
    state: "approved",
    tally: { approvals: 1 },
  });
  expect(await program.ballots()).toEqual([]);
});

scenario(
  "the loop reports each stage, and hands a denial or a failure to the next cycle",
  { policy: allowing("refund") },
  async ({ program, entries }) => {
    expect(await program.supervise({ tool: "refund" })).toMatchObject({ cycles: 1, response: "done" });
    const steps = (await entries("step")).map(({ leaf }) => leaf);
    expect(steps.map(({ stage }) => stage).join(" ")).toBe("observe orient decide act observe orient respond");
    expect(steps[1].facts.model).toBe("gpt-4o");
    expect((await program.supervise({ tool: "purge" })).response).toBe("DeniedError");
    const failed = await program.supervise({ tool: "refund" }, { throws: { message: "No stock" } });
    expect(failed.response).toMatch(/^(Error|Exception)$/);
  },
);
