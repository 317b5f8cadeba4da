import { describe, expect, test, vi } from "vitest";
import { DIALECTS, testServer } from "@/lib/testing/server";

const DELIVERED = {
  name: "delivered-only",
  tools: ["return_*"],
  require:
    "calls.exists(c, c.tool == 'get_order' && c.state == 'ok' && c.output.id == args.order && c.output.status == 'delivered')",
  message: "Only a delivered order can be returned. Look it up first.",
};
const ONCE = {
  name: "once",
  tools: ["refund"],
  require: "!calls.exists(c, c.tool == 'refund' && c.state != 'failed' && c.args.order == args.order)",
};
const AGREED = { name: "agreed", tools: ["cancel"], require: "user.matches('(?i)^yes')" };
const LARGE = { name: "large", tools: ["refund"], require: "!has(args.usd) || args.usd <= 100", action: "hold" };
const RULES = { rules: [DELIVERED, ONCE, AGREED, LARGE] };
const USER = { source: { kind: "EXTERNAL", channel: "user" } };

const ruleFindings = ({ findings }) => findings.filter(({ check }) => check === "rule");
const broken = async (answer) =>
  ruleFindings(await answer).map(({ code, explanation }) => [code, explanation.unknown].filter(Boolean).join(" "));

async function call(agent, tool, args, output, place = {}) {
  const decision = await agent.decide(tool, { args, ...place });
  await agent.act(decision.id, { output, ...place });
  return decision;
}

const tokenOf = async (agent, run) => (await agent.ok("POST", `/v1/runs/${run}/parent-token`)).parentToken;

describe.each(DIALECTS)("on %s", (dialect) => {
  test("calls span a conversation and its handoffs, on any core and after a restart", async () => {
    const { admin, store, stop } = await testServer({ dialect });
    const [ada, bo] = [await admin.addAgent("ada"), await admin.addAgent("bo", RULES)];
    const turn = (run) => ({ run, conversation: "chat" });
    const lookUp = await call(ada, "get_order", {}, '{"id": 9007199254740993, "status": "pending"}', turn("1"));
    await call(
      ada,
      "get_order",
      {},
      { id: 9007199254740992n, status: "delivered", notes: "n ".repeat(20_000) },
      turn("1"),
    );
    await ada.observe("Yes, do.", { ...USER, ...turn("2") });
    const handed = { run: "a", conversation: "own", parentToken: await tokenOf(ada, "2") };

    const denied = await bo.decide("return_order", { args: { order: 9007199254740993n }, ...handed });
    expect(denied).toMatchObject({ outcome: "deny", reason: "decision_rejected", message: DELIVERED.message });
    expect(denied.findings[0].explanation).toEqual({
      part: "c.output.status == 'delivered'",
      values: [{ name: "c.output.status", value: '"pending"' }],
      calls: [{ seq: lookUp.seq, runId: lookUp.seq, agent: "ada", run: "1", step: lookUp.id, tool: "get_order" }],
    });
    expect(await broken(bo.decide("cancel", handed))).toEqual([]);
    expect(await broken(bo.decide("refund", { args: { order: 1 }, ...handed }))).toEqual([]);

    const other = await testServer({ store });
    await ada.at(other.url).observe("No, wait.", { ...USER, ...turn("3") });
    await bo.at(other.url).decide("refund", { args: { order: 2 }, ...handed });
    const again = { run: "b", parentToken: await tokenOf(ada, "3") };
    for (const order of [1, 2])
      expect(await broken(bo.decide("refund", { args: { order }, ...again }))).toEqual(["once"]);
    expect(await broken(bo.decide("cancel", again))).toEqual(["agreed"]);

    await stop();
    const restarted = bo.at((await testServer({ store })).url);
    const returned = { args: { order: 9007199254740992n } };
    expect(await broken(restarted.decide("return_order", { ...returned, run: "c", conversation: "own" }))).toEqual([]);
    expect(await broken(restarted.decide("return_order", { ...returned, run: "d" }))).toEqual(["delivered-only"]);
  });

  test("of eight racing refunds one gets a permit, with light rules or heavy", async () => {
    const { admin, store } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", { rules: [ONCE] });
    const cores = [ada, ada.at((await testServer({ store })).url)];
    for (const note of ["", "n ".repeat(20_000)]) {
      const conversation = `chat ${note.length}`;
      const racing = Array.from({ length: 8 }, (_, n) =>
        cores[n % 2].decide("refund", { args: { order: 1, note }, run: `${conversation} ${n >> 1}`, conversation }),
      );
      expect((await Promise.all(racing)).map(({ outcome }) => outcome).sort()).toEqual([
        ...Array(7).fill("deny"),
        "proceed",
      ]);
    }
  });
});

test("a call counts once it is permitted or made anyway, also within one batch, and an approval is judged again", async () => {
  const { admin } = await testServer();
  await admin.ok("PUT", "/v1/policy", { rules: [ONCE] });
  const ada = await admin.addAgent("ada", { rules: [LARGE, AGREED] });
  const refund = (order, fields = {}) => ({ stage: "decide", tool: "refund", args: { order }, run: "r", ...fields });
  const steps = [
    { id: "1", run: "r", stage: "observe", content: "yes", ...USER },
    refund("A", { id: "2" }),
    refund("A", { id: "3" }),
    { id: "4", run: "r", stage: "act", decision: "2", ok: false, error: { layer: "tool" } },
    refund("A", { id: "5" }),
    { id: "6", run: "r", stage: "decide", tool: "cancel" },
  ];
  const { answers } = await ada.ok("POST", "/v1/steps", { steps });
  expect(answers.map(({ outcome }) => outcome)).toEqual([
    "proceed",
    "proceed",
    "deny",
    "proceed",
    "proceed",
    "proceed",
  ]);
  expect((await ada.step(steps[4])).outcome).toBe("proceed");
  await ada.act("5", { run: "r", ok: false, error: { layer: "tool" } });
  await ada.act("3", { run: "r" });
  const [{ explanation }] = ruleFindings(await ada.step(refund("A")));
  expect(explanation.calls).toMatchObject([{ step: "3" }]);

  const held = (order) => refund(order, { id: "held", run: order, conversation: "c", args: { order, usd: 250 } });
  const reviews = [await ada.step(held("B")), await ada.step(held("C"))];
  await ada.step(refund("B", { run: "meanwhile", conversation: "c" }));
  for (const { review } of reviews) await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  expect(await ada.step(held("B"))).toMatchObject({ outcome: "deny", findings: [{ code: "once" }] });
  expect(await ada.step(held("C"))).toMatchObject({ outcome: "proceed", findings: [] });
});

test("a rule sees values as they were sent, and is broken once those that it needs are no longer known", async () => {
  const { admin, store, stop, entries } = await testServer();
  const policies = { masked: {}, none: {}, full: { patterns: { secret: ["Q7"] } } };
  const orders = { masked: "kim@example.org", none: "order-4711", full: "Q7" };
  const agents = [];
  for (const [storedContent, policy] of Object.entries(policies)) {
    const agent = await admin.addAgent(storedContent, {
      rules: [ONCE],
      storedContent,
      checks: { secret: "off" },
      ...policy,
    });
    const refund = (order, by = agent) => by.decide("refund", { args: { order } });
    await refund(orders[storedContent]);
    expect(await broken(refund(orders[storedContent]))).toEqual(["once"]);
    expect(await broken(refund("another"))).toEqual([]);
    agents.push((url) => broken(refund("a third", agent.at(url))));
  }
  const stored = JSON.stringify((await entries("step")).map(({ content }) => content));
  for (const order of Object.values(orders)) expect(stored).not.toContain(order);

  const ada = await admin.addAgent("ada", { rules: [ONCE] });
  const refund = (run, order) => ada.decide("refund", { args: { order }, run, conversation: "c" });
  await refund("1", "A");
  const quoting = await refund("2", "A");
  const { kept } = await admin.ok("POST", "/v1/agents/ada/runs/1/erase", { reason: "Asked for" });
  expect(kept.find(({ code }) => code === "other_runs").entries).toEqual([quoting.seq]);
  expect(await broken(refund("2", "B"))).toEqual(["once erased"]);

  await stop();
  const { url } = await testServer({ store });
  expect(await Promise.all(agents.map((refund) => refund(url)))).toEqual([
    ["once masked"],
    ["once notStored"],
    ["once masked"],
  ]);
});

test("a run that is handed a task after it has begun shares its earlier calls with the giver", async () => {
  const { admin } = await testServer();
  const [ada, bo] = [await admin.addAgent("ada", RULES), await admin.addAgent("bo", RULES)];
  const refund = (agent, order) => broken(agent.decide("refund", { args: { order } }));
  await refund(ada, "A");
  await refund(bo, "B");
  await refund(ada, "C");
  const source = { kind: "PEER_INFLUENCED", channel: "handoff" };
  await bo.observe("Take over.", { source, parentToken: await tokenOf(ada, "run") });
  expect([await refund(ada, "B"), await refund(bo, "A"), await refund(bo, "D")]).toEqual([["once"], ["once"], []]);
});

test("an approval does not cover a call that was made while it waited", async () => {
  const { admin } = await testServer();
  const require = "calls.map(c, c.args.usd).sum() + args.usd <= 100";
  const ada = await admin.addAgent("ada", { rules: [{ name: "total", require, action: "hold" }] });
  const refund = (run) => ada.decide("refund", { id: "d", run, conversation: "c", args: { usd: 60 } });
  const approve = ({ review }) => admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  await refund("1");
  for (const run of ["2", "3"]) await approve(await refund(run));
  expect((await refund("2")).outcome).toBe("proceed");
  const again = await refund("3");
  expect([again.outcome, again.findings[0].explanation.values[0].value]).toEqual(["hold", "120"]);
  await approve(again);
  expect((await refund("3")).outcome).toBe("proceed");
});

test("across teams a rule judges by the giver's calls, and shows nothing of them", async () => {
  const { admin } = await testServer();
  const [ada, bo] = [await admin.addAgent("ada", {}, ["front"]), await admin.addAgent("bo", RULES, ["back"])];
  const { seq } = await call(ada, "get_order", {}, { id: "A", status: "pending" });
  const { findings } = await bo.decide("return_order", {
    args: { order: "A" },
    parentToken: await tokenOf(ada, "run"),
  });
  expect(findings[0].explanation).toEqual({
    part: "c.output.status == 'delivered'",
    values: [],
    calls: [],
    asOf: seq + 1,
  });
});

test("an approval does not outlast a change of mind, and a call with no result may have been made", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { rules: [{ ...AGREED, action: "hold" }, ONCE] });
  const cancel = () => ada.decide("cancel", { id: "d", conversation: "c" });
  await ada.observe("Maybe.", { ...USER, conversation: "c" });
  await admin.ok("POST", `/v1/reviews/${(await cancel()).review}/decision`, { decision: "approve" });
  await ada.observe("No, stop.", { ...USER, run: "later", conversation: "c" });
  expect((await cancel()).outcome).toBe("hold");

  const hook = (hook_event_name, tool_use_id) =>
    ada.ok("POST", "/v1/hooks/claude-code", {
      session_id: "s",
      hook_event_name,
      tool_use_id,
      tool_name: "refund",
      tool_input: { order: "A" },
    });
  expect(await hook("PreToolUse", "1")).toEqual({});
  await hook("Stop");
  expect((await hook("PreToolUse", "2")).hookSpecificOutput.permissionDecision).toBe("deny");
});

test("an approval does not outlast a change that its finding hides", async () => {
  const { admin } = await testServer();
  const long = "Well. ".repeat(40);
  const cases = [
    [{ storedContent: "masked" }, AGREED.require, "Ask kim@example.org", "Ask lee@example.org"],
    [{ storedContent: "none" }, AGREED.require, "Maybe.", "No."],
    [{}, AGREED.require, `${long}Maybe.`, `${long}No.`],
    [{}, "tool != 'cancel' && !user.contains('No')", "Maybe.", "No."],
    [{}, `tool != 'cancel' && ${AGREED.require}`, "Yes.", "No."],
  ];
  for (const [n, [policy, require, before, after]] of cases.entries()) {
    const ada = await admin.addAgent(`ada-${n}`, { ...policy, rules: [{ ...AGREED, require, action: "hold" }] });
    const elsewhere = { run: "other", conversation: "c" };
    const cancel = () => ada.decide("cancel", { id: "d", conversation: "c" });
    const approve = ({ review }) => admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    await ada.observe(before, { ...USER, ...elsewhere });
    await approve(await cancel());
    await ada.observe(after, { ...USER, ...elsewhere });
    const again = await cancel();
    expect(again.outcome, `case ${n}`).toBe("hold");
    await approve(again);
    await call(ada, "search", {}, "The rule does not read this.", elsewhere);
    expect((await cancel()).outcome, `case ${n}`).toBe("proceed");
  }
});

test("a long output is parsed once, and later decisions stay out of the pool", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { rules: [DELIVERED] });
  const items = Array.from({ length: 2000 }, (_, n) => ({ name: `Item ${n}`, price: n }));
  await call(ada, "get_order", {}, { id: "A", status: "delivered", items });
  const run = vi.spyOn(core.pool, "run");
  const outcomes = [];
  for (const order of ["A", "B", "A"]) outcomes.push((await ada.decide("return_order", { args: { order } })).outcome);
  expect(outcomes).toEqual(["proceed", "deny", "proceed"]);
  const tasks = run.mock.calls.map(([{ file }]) => file);
  expect(tasks.filter((file) => file === "flatten-value" || file === "judge-rules")).toEqual(["flatten-value"]);
});

test("an output that is too long to keep parsed is left to the pool", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { rules: [DELIVERED] });
  await call(ada, "get_order", {}, { id: "A", status: "delivered", items: Array(90_000).fill({}) });
  const run = vi.spyOn(core.pool, "run");
  const outcomes = [];
  for (const order of ["A", "B"]) outcomes.push((await ada.decide("return_order", { args: { order } })).outcome);
  expect(outcomes).toEqual(["proceed", "deny"]);
  const tasks = run.mock.calls.map(([{ file }]) => file);
  expect(tasks.filter((file) => file === "flatten-value" || file === "judge-rules")).toEqual([
    "judge-rules",
    "judge-rules",
  ]);
});
