import { expect, test } from "vitest";
import { Refusal } from "@/lib/adapters/refusal";
import { testServer } from "@/lib/testing/server";

async function agentUnder(policy: object) {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", policy);
  const approve = ({ review }) => admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  const send = (id = "d1", fields = {}) => ada.decide("refund", { id, args: { id }, ...fields });
  const setPolicy = (next: object) => admin.ok("PUT", "/v1/agents/ada/policy", next);
  return { admin, ada, approve, send, setPolicy };
}

const heldBy = (check: string) => ({ outcome: "hold", findings: [{ check, action: "hold" }] });

test.each([
  ["budget", { budget: { toolCalls: 0 } }],
  ["daily-budget", { dailyBudget: { toolCalls: 0 } }],
  ["rate-limit", { ratePerMinute: 0 }],
  ["allow-list", { tools: { lookup: {} } }],
  ["schema", { tools: { refund: { schema: { required: ["usd"] } } } }],
])("approving what %s holds permits that one call, once", async (check, limit) => {
  const { approve, send } = await agentUnder({ ...limit, checks: { [check]: "hold" } });
  const held = await send();
  expect(held).toMatchObject(heldBy(check));
  await approve(held);
  const permit = await send();
  expect(permit.outcome).toBe("proceed");
  expect((await send()).seq).toBe(permit.seq);
  expect(await send("d2")).toMatchObject(heldBy(check));
});

test("the agent is told that a limit's hold can be approved", async () => {
  const { send } = await agentUnder({ ratePerMinute: 0, checks: { "rate-limit": "hold" } });
  expect((await send()).message).toContain("an approval lets this one step through");
});

test.each([{ budget: { toolCalls: 0 }, checks: { budget: "hold" } }, { tools: { refund: { approval: "person" } } }])(
  "a hold's refusal says once to send the step again, and never to reopen the run: %j",
  async (policy) => {
    const { message } = new Refusal(await (await agentUnder(policy)).send());
    expect(message.match(/again|reopen/g)).toEqual(["again"]);
  },
);

test("approving a reply that passed the budget lets it through", async () => {
  const { ada, approve } = await agentUnder({ budget: { tokens: 10 }, checks: { budget: "hold" } });
  const send = () => ada.step({ id: "r1", stage: "respond", content: "Here it is.", usage: { tokens: 50 } });
  await approve(await send());
  expect((await send()).outcome).toBe("proceed");
});

test("an approval stands when only the limit's figures have moved", async () => {
  const { ada, approve, send } = await agentUnder({ budget: { usd: 1 }, checks: { budget: "hold" } });
  await ada.decide("lookup", { id: "early" });
  await approve(await send("d1", { estimate: { usd: 2 } }));
  await ada.act("early", { usage: { usd: 0.25 } });
  expect((await send("d1", { estimate: { usd: 2 } })).outcome).toBe("proceed");
});

test("a limit that the person was not shown holds the call again", async () => {
  const policy = { budget: { toolCalls: 0 }, checks: { budget: "hold" } };
  const { approve, send, setPolicy } = await agentUnder(policy);
  const call = () => send("d1", { estimate: { tokens: 50 } });
  const first = await call();
  await setPolicy({ ...policy, budget: { toolCalls: 0, tokens: 10 } });
  await approve(first);
  const second = await call();
  expect(second).toMatchObject({ outcome: "hold", findings: [{ code: "tokens" }] });
  expect(second.review).not.toBe(first.review);
  await approve(second);
  expect((await call()).outcome).toBe("proceed");
});

test("approving a run's own overrun does not cover its parent's", async () => {
  const { admin, approve, send } = await agentUnder({ budget: { tokens: 10 }, checks: { budget: "hold" } });
  const boss = await admin.addAgent("boss");
  await boss.decide("delegate", { run: "parent" });
  const { parentToken } = await boss.ok("POST", "/v1/runs/parent/parent-token");
  const call = () => send("d1", { parentToken, estimate: { tokens: 60 } });
  await approve(await call());
  await admin.ok("PUT", "/v1/agents/boss/policy", { budget: { tokens: 10 } });
  expect(await call()).toMatchObject({ outcome: "hold", findings: [{ message: expect.stringContaining("parent") }] });
});

test.each(["deny", "halt"])("a limit that has since been set to %s is not covered", async (action) => {
  const { approve, send, setPolicy } = await agentUnder({ ratePerMinute: 0, checks: { "rate-limit": "hold" } });
  await approve(await send());
  await setPolicy({ ratePerMinute: 0, checks: { "rate-limit": action } });
  expect((await send()).outcome).toBe(action);
});

test("a person's approvals and a vote add up to one permit, and nobody is asked twice", async () => {
  const tools = { refund: { approval: { voters: ["bob"] } } };
  const policy = { tools, budget: { toolCalls: 0 }, checks: { budget: "hold", "rate-limit": "hold" } };
  const { admin, approve, send, setPolicy } = await agentUnder(policy);
  const bob = await admin.addAgent("bob");
  await approve(await send());
  await bob.ok("POST", `/v1/reviews/${(await send()).review}/votes`, { vote: "approve" });
  await setPolicy({ ...policy, ratePerMinute: 0 });
  const again = await send();
  expect(again).toMatchObject(heldBy("rate-limit"));
  await approve(again);
  expect((await send()).outcome).toBe("proceed");
});
