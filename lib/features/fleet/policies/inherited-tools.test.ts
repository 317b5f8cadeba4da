import { expect, test } from "vitest";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { testServer } from "@/lib/testing/server";

const PERSON = { approval: "person" };
const QUORUM = { approval: { voters: ["b", "c"] } };
const GUARDS = { ...QUORUM, schema: { required: ["usd"] }, ratePerMinute: 3, collective: true };
const LIFTED = { approval: "none", schema: {}, ratePerMinute: 9, collective: false };

test.each([
  ["all four guards", { pay_out: GUARDS }, { pay_out: {} }, GUARDS],
  ["nothing else", { pay_out: { ...PERSON, readOnly: true, holdTimeoutMs: 5 } }, { pay_out: {} }, PERSON],
  ["what it sets itself", { pay_out: GUARDS }, { pay_out: LIFTED }, LIFTED],
  ["the guards of the fleet's glob", { "pay_*": PERSON }, { pay_out: {} }, PERSON],
  [
    "its guards under the agent's glob",
    { pay_out: PERSON },
    { "*": { readOnly: true } },
    { ...PERSON, readOnly: true },
  ],
  ["its guards where two globs overlap", { "pay_*": PERSON }, { "*_out": {} }, PERSON],
  ["the guards of the most specific glob", { "*": PERSON, "pay_*": QUORUM }, { "*": {} }, QUORUM],
  ["no guard that the fleet exempts it from", { "*": PERSON, pay_out: {} }, { "*": {} }, {}],
  ["no guard of another tool", { pay_in: PERSON, "*": {} }, { "pay_*": {} }, {}],
])("under an agent's own list, a tool has %s", (_, fleet, own, expected) => {
  expect(toolPolicy(effectivePolicy({ tools: fleet }, { tools: own }), "pay_out")).toEqual(expected);
});

async function underFleet(own: object) {
  const { admin } = await testServer();
  const tools = { "refund*": { ...PERSON, schema: { required: ["usd"] } }, search: { ratePerMinute: 1 }, wipe: PERSON };
  await admin.ok("PUT", "/v1/policy", { tools });
  const ada = await admin.addAgent("ada", own);
  let runs = 0;
  const outcomeOf = async (tool: string, args = { usd: 1 }) =>
    (await ada.decide(tool, { run: `run ${runs++}`, args })).outcome;
  return { admin, outcomeOf };
}

test("an agent's own tools narrow the list, and keep what the fleet demands", async () => {
  const { admin, outcomeOf } = await underFleet({ tools: { refund: {}, "s*": {} } });
  expect([await outcomeOf("refund"), await outcomeOf("refund", {})]).toEqual(["hold", "halt"]);
  expect([await outcomeOf("search"), await outcomeOf("search")]).toEqual(["proceed", "deny"]);
  expect(await outcomeOf("wipe")).toBe("halt");
  const { effective } = await admin.ok("GET", "/v1/agents/ada/policy");
  expect(effective.tools).toEqual({ refund: { ...PERSON, schema: { required: ["usd"] } }, "s*": {} });
});

test('approval "none" lifts the approval, and only that', async () => {
  const { outcomeOf } = await underFleet({ tools: { refund: { approval: "none" } } });
  expect([await outcomeOf("refund"), await outcomeOf("refund", {})]).toEqual(["proceed", "halt"]);
});

test("leaving a tool off a list that only flags does not lift its approval", async () => {
  const { outcomeOf } = await underFleet({ tools: { search: {} }, checks: { "allow-list": "flag" } });
  expect([await outcomeOf("wipe"), await outcomeOf("print")]).toEqual(["hold", "flag"]);
});
