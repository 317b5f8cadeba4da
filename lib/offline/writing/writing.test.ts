import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";

const limit = { name: "limit", tools: ["refund"], require: "args.usd <= 100", action: "shadow" };
const lookedUp = { name: "looked-up", tools: ["refund"], require: "calls.exists(c, c.output.status == 'open')" };

test("the editor is given the names in real traffic, and what a draft would have stopped, team by team", async () => {
  const { admin, url } = await testServer();
  const ada = await admin.addAgent("ada", { mode: "watch" }, ["shop"]);
  const bob = await admin.addAgent("bob", {}, ["bank"]);
  const lookUp = await ada.decide("get_order", { args: { id: "W100" } });
  const order = { status: "open", items: [{ id: 1 }], cards: { card_123: {} }, "x-note": "No. 5" };
  const result = await ada.act(lookUp.id, { output: JSON.stringify(order) });
  const small = await ada.decide("refund", { args: { usd: 5 } });
  const large = await ada.decide("refund", { run: "another", args: { usd: 500 } });
  const theirs = await bob.decide("wire", { args: { iban: "theirs" } });

  const traffic = await admin.ok("GET", `/v1/policy/traffic?agent=ada&step=${result.seq}`);
  expect(traffic.step).toMatchObject({ seq: lookUp.seq, tool: "get_order", excerpt: '{"id":"W100"}' });
  expect(traffic.tools).toMatchObject([
    { tool: "get_order", args: [{ path: "id", values: [] }] },
    { tool: "refund", args: [{ path: "usd", isNumber: true }] },
  ]);
  expect(traffic.tools[0].output.map(({ path, values }) => [path, ...values])).toEqual([
    ["status", '"open"'],
    ["items[].id"],
    ["cards[]"],
    ['["x-note"]'],
  ]);

  const rules = [limit, lookedUp, { name: "asked", tools: ["get_order"], ask: "Is it theirs?" }];
  const draft = { agent: "ada", policy: { mode: "watch", rules }, step: small.seq };
  expect(await admin.ok("POST", "/v1/policy/preview", draft)).toMatchObject({
    runs: 2,
    calls: 3,
    objected: 1,
    objections: [
      { name: "rule:asked", steps: 0, cannotTell: 1 },
      { name: "rule:limit", steps: 1 },
      { name: "rule:looked-up", steps: 1 },
    ],
    latest: [{ seq: large.seq, excerpt: '{"usd":500}', findings: [{ code: "limit" }, { wouldHave: "deny" }] }],
    step: { seq: small.seq, findings: [] },
  });

  const { token } = await admin.ok("POST", "/v1/tokens", { name: "shop", role: "operator", tags: ["shop"] });
  const team = new Api(url, token);
  const seen = await team.ok("GET", `/v1/policy/traffic?step=${theirs.seq}`);
  expect([seen.step, seen.tools.map(({ tool }) => tool)]).toEqual([undefined, ["refund", "get_order"]]);
  const previewed = await team.ok("POST", "/v1/policy/preview", { tag: "shop", policy: { rules }, step: theirs.seq });
  expect([previewed.objected, previewed.step]).toEqual([1, undefined]);
  expect((await team.request("POST", "/v1/policy/preview", { agent: "bob", policy: {} })).status).toBe(404);
});
