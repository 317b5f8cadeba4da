import { describe, expect, test } from "vitest";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { verifyStore } from "@/lib/ledger/verify-store";
import { CYCLE_CEILING } from "@/lib/rules/policy/schema";
import { IS_LONG, ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { recordStep } from "./record-step";
import { packStep } from "./sent-step";

const reopen = (admin, body = {}) =>
  admin.ok("POST", "/v1/agents/ada/runs/run/reopen", { reason: "Looked at it", ...body });
let calls = 0;
/** Different arguments each time, so that it is no loop. */
const decide = (agent, fields = {}) => agent.decide("search", { args: { call: calls++ }, ...fields });

describe.each(ROUTINE_DIALECTS)("steps on %s", (dialect) => {
  test("each of the five stages is answered with its position in the ledger", async () => {
    const { admin, core, entries } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const answers = [
      await ada.observe("The customer asks about an order.\0\ud800"),
      await ada.step({ stage: "orient", content: "The order has to be looked up.", usage: { tokens: 3e9 } }),
      await ada.decide("lookup", { id: "d1", estimate: { usd: 0.25 } }),
      await ada.act("d1", { output: { status: "shipped" } }),
      await ada.step({ stage: "respond", content: "It is on its way." }),
    ];
    expect(answers.map(({ outcome }) => outcome).slice(1)).toEqual(Array(4).fill("proceed"));
    const steps = await entries("step");
    expect(steps.map(({ leaf }) => leaf.seq)).toEqual(answers.map(({ seq }) => seq));
    expect(steps[0].content.step.content).toBe("The customer asks about an order.\0\ud800");
    expect(steps[3].leaf).toMatchObject({ stage: "act", tool: "lookup", usage: { microUsd: 250_000 } });
    expect(await core.db.run.findFirst()).toMatchObject({ cycles: 1, steps: 5, spentTokens: 3e9, reservedMicroUsd: 0 });
    expect((await verifyStore(core.db)).size).toBeGreaterThanOrEqual(answers[4].seq);
  });

  test("an estimate is reserved, settled in full, charged if it lapses, and corrected by a late act", async () => {
    const { admin, core, clock, store, stop } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", { budget: { tokens: 1000 } });
    const account = async (db = core.db) => {
      const { spentTokens, reservedTokens } = await db.run.findFirstOrThrow();
      return { spent: spentTokens, reserved: reservedTokens };
    };
    const [first, second] = [
      await decide(ada, { estimate: { tokens: 100 } }),
      await decide(ada, { estimate: { tokens: 400 } }),
    ];
    expect(await account()).toEqual({ spent: 0, reserved: 500 });
    await ada.act(first.id, { usage: { tokens: 350 } });
    expect(await account()).toEqual({ spent: 350, reserved: 400 });

    clock.offsetMs = 16 * 60_000;
    await expect.poll(account).toEqual({ spent: 750, reserved: 0 });
    await stop();
    const again = await testServer({ store, clock });
    const restarted = ada.at(again.url);
    await restarted.act(second.id, { usage: { tokens: 50 } });
    expect(await account(again.core.db)).toEqual({ spent: 400, reserved: 0 });
    expect(await again.core.db.permit.count()).toBe(0);

    expect(await decide(restarted, { estimate: { tokens: 600 } })).toMatchObject({ outcome: "proceed" });
    expect(await decide(restarted, { estimate: { tokens: 1 } })).toMatchObject({
      outcome: "halt",
      reason: "budget_exhausted",
    });
  });

  test("children draw on their parent's budget and stop with it, across agents too", async () => {
    const { admin } = await testServer({ dialect });
    const [ada, bo] = [await admin.addAgent("ada", { budget: { toolCalls: 3 } }), await admin.addAgent("bo")];
    await decide(ada);
    const { parentToken } = await ada.ok("POST", "/v1/runs/run/parent-token");
    expect(await decide(ada, { run: "child", parentRun: "run" })).toMatchObject({ outcome: "proceed" });
    expect(await decide(bo, { parentToken })).toMatchObject({ outcome: "proceed" });

    const halt = await admin.halt({ kind: "run", agent: "ada", run: "run" });
    expect(await bo.observe("Anything new?")).toMatchObject({ reason: "kill_switch" });
    expect(await bo.observe("Anything new?", { run: "unrelated" })).toMatchObject({ outcome: "proceed" });
    await admin.release(halt.id);
    expect(await decide(bo)).toMatchObject({
      reason: "budget_exhausted",
      message: expect.stringContaining("parent run"),
    });

    const step = { id: "s", run: "other", stage: "observe", content: "Hello." };
    for (const claim of [{ parentRun: "child" }, { parentToken: `${parentToken.slice(0, -1)}x` }]) {
      expect(await bo.request("POST", "/v1/steps", { ...step, ...claim })).toMatchObject({
        status: 400,
        body: { path: Object.keys(claim)[0] },
      });
    }
  });
});

test("the cycle limit is 100 by default, and a halted run stays halted until a person reopens it", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const allowed = await Promise.all(Array.from({ length: 100 }, () => decide(ada)));
  expect(allowed.filter(({ outcome }) => outcome !== "proceed")).toEqual([]);
  expect(await decide(ada)).toMatchObject({ outcome: "halt", reason: "cycle_limit" });
  expect(await ada.observe("May I go on?")).toMatchObject({ outcome: "halt", reason: "cycle_limit" });
  const late = await ada.act(allowed[0].id);
  expect((await entries("step")).at(-1).leaf).toMatchObject({ seq: late.seq, stage: "act", outcome: "halt" });
  expect(await decide(ada, { run: "child", parentRun: "run" })).toMatchObject({ outcome: "halt" });

  await reopen(admin, { extraCycles: 2 });
  expect([await decide(ada), await decide(ada), await decide(ada)].map(({ outcome }) => outcome)).toEqual([
    "proceed",
    "proceed",
    "halt",
  ]);
  expect((await entries("run.reopened"))[0]).toMatchObject({
    leaf: { actor: "person:admin" },
    content: { reason: "Looked at it" },
  });
});

test("only listed tools are allowed, and an agent's list replaces the fleet's", async () => {
  const { admin } = await testServer();
  await admin.ok("PUT", "/v1/policy", { tools: { purge: {} }, budget: { toolCalls: 1 } });
  const ada = await admin.addAgent("ada", { tools: { "read_*": {} }, budget: { tokens: 5 } });
  expect(await ada.decide("read_file")).toMatchObject({ outcome: "proceed" });
  expect(await ada.decide("read_file")).toMatchObject({ reason: "budget_exhausted" });
  for (const tool of ["purge", "constructor", "xread_file"]) {
    expect(await ada.decide(tool, { run: tool })).toMatchObject({
      outcome: "halt",
      reason: "decision_rejected",
      findings: [{ check: "allow-list" }],
    });
  }
});

test.runIf(IS_LONG)("a watched agent is stopped only by the kill switch and the ceiling on cycles", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { mode: "watch", maxCycles: 1, tools: {}, budget: { toolCalls: 0 } });
  await decide(ada);
  const { outcome, findings } = await decide(ada);
  expect(outcome).toBe("proceed");
  expect(findings.map(({ check, wouldHave }) => `${check} ${wouldHave}`)).toEqual([
    "cycle-limit halt",
    "allow-list halt",
    "budget halt",
  ]);

  const halt = await admin.halt();
  expect(await decide(ada)).toMatchObject({ outcome: "halt", reason: "kill_switch" });
  await admin.release(halt.id);

  const caller = await authenticateSecret(core, ada.key);
  for (let cycles = 2; cycles < CYCLE_CEILING; cycles += 2000) {
    const steps = Array.from({ length: Math.min(2000, CYCLE_CEILING - cycles) }, (_, index) => cycles + index);
    await Promise.all(
      steps.map((n) =>
        recordStep(
          core,
          caller,
          packStep({ id: `d${n}`, run: "run", stage: "decide", tool: "search", args: { n } }, 100),
        ),
      ),
    );
  }
  expect(await core.db.run.findFirst()).toMatchObject({ cycles: CYCLE_CEILING, haltReason: null });
  expect(await decide(ada)).toMatchObject({ outcome: "halt", reason: "cycle_limit" });
});

test("the guard judges an observation that declares an influence", async () => {
  const ada = await (await testServer()).admin.addAgent("ada");
  expect(await ada.observe("A hint.", { influence: 0.125 })).toMatchObject({
    outcome: "proceed",
    manifest: { directive: "PROCEED_WITH_CAUTION: Peer influence 0.12 bounded." },
  });
  expect(await ada.observe("An order.", { influence: 0.9 })).toMatchObject({
    outcome: "hold",
    reason: "inversion_suspected",
    review: expect.any(String),
    manifest: { verdict: "OODA_INVERSION_SUSPECTED" },
  });
});

test("secrets are masked before they are stored, yet a retry with another secret is a conflict", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada");
  const other = await admin.addAgent("bo");
  await ada.observe(`The key is ${ada.key}.`, { id: "o1" });
  expect(JSON.stringify([await core.db.entry.findMany(), await core.db.credential.findMany()])).not.toContain(
    ada.key.slice(4, -4),
  );
  const retry = { id: "o1", run: "run", stage: "observe", content: `The key is ${other.key}.` };
  expect((await ada.request("POST", "/v1/steps", retry)).status).toBe(409);
});

test("a batch is judged in order, and a conflict in it costs only that step", async () => {
  const ada = await (await testServer()).admin.addAgent("ada");
  const steps = [
    { id: "d1", run: "run", stage: "decide", tool: "pay", args: {} },
    { id: "d1", run: "run", stage: "decide", tool: "other", args: {} },
    { id: "a1", run: "run", stage: "act", decision: "d1", ok: true },
  ];
  const { answers } = await ada.ok("POST", "/v1/steps", { steps });
  expect(answers).toMatchObject([
    { outcome: "proceed" },
    { problem: { code: "step_conflict" } },
    { outcome: "proceed", seq: answers[0].seq + 1 },
  ]);
  expect((await ada.request("POST", "/v1/steps", { steps: [steps[0], { ...steps[2], ok: "yes" }] })).body.path).toBe(
    "steps[1].ok",
  );
});
