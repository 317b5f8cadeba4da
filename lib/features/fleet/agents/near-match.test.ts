import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nearMatch } from "@/lib/base/near-match";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

test.for([
  ["Billing", "billing"],
  ["BILLING", "billing"],
  ["biling", "billing"],
  ["serach", "search"],
  ["bil", "billing"],
  ["billing-ue", "billing-eu"],
  ["support", undefined],
  ["eu", undefined],
])("the near match of %s is %s", ([typed, match]) => {
  expect(nearMatch(typed, ["billing-eu", "billing", "search"])).toBe(match);
});

async function setUp() {
  const server = await testServer();
  await server.admin.addAgent("refunds", undefined, ["billing"]);
  await server.admin.addAgent("crawler", undefined, ["search"]);
  return server;
}

test("a halt or a drill of a mistyped name stops nobody, and names the near match among one's own", async () => {
  const { admin, url, entries } = await setUp();
  const team = await admin.addPerson("lee", "oncall", { tags: ["search", "Billing"] });
  const refusal = async (person, scope, path = "/v1/halts", rest = { reason: "Now" }) =>
    (await person.request("POST", path, { scope, ...rest })).body.detail;
  const [tag, agent] = [(tag) => ({ kind: "tag", tag }), (agent) => ({ kind: "agent", agent })];

  const meantBilling = 'There is no tag "Billing". Did you mean "billing"?';
  expect(await refusal(admin, tag("Billing"))).toBe(meantBilling);
  expect(await refusal(admin, tag("Billing"), "/v1/drills", { deadlineMs: 1000 })).toBe(meantBilling);
  expect(await refusal(admin, agent("refund"))).toBe('There is no agent "refund". Did you mean "refunds"?');
  expect(await refusal(admin, agent("nobody"))).toBe('There is no agent "nobody".');
  expect(await refusal(team, agent("Crawler"))).toBe('There is no agent "Crawler". Did you mean "crawler"?');
  expect(await refusal(team, agent("refund"))).toBe('There is no agent "refund".');
  expect(await refusal(team, tag("Billing"))).toBe('There is no tag "Billing".');

  const body = new URLSearchParams({ token: admin.secret, reason: "Now", kind: "tag", name: "Billing" });
  const page = await (await fetch(`${url}/emergency`, { method: "POST", body })).text();
  expect(page).toMatch(/Nothing was halted.*Did you mean \W*(quot;|#34;)?billing/);
  expect(await entries("halt.started")).toEqual([]);
});

test("the command line takes a tag that nobody has, and says so", async () => {
  const { store, clientEnv } = await setUp();
  const file = join(store.dataFolder, "policy.yaml");
  writeFileSync(file, "maxCycles: 5\n");
  const warned = { code: 0, stderr: expect.stringContaining('No agent has the tag "Search". Did you mean "search"?') };
  expect(
    await Promise.all([
      runCli(["token", "create", "kim", "--role", "oncall", "--tag", "Search"], store.env),
      runCli(["policy", "push", file, "--tag", "Search"], clientEnv),
      runCli(["halt", "--local", "--reason", "Now", "--agent", "Crawler"], store.env),
    ]),
  ).toMatchObject([warned, warned, { code: 2, stderr: expect.stringContaining('Did you mean "crawler"?') }]);
  expect(await runCli(["agent", "create", "indexer", "--tag", "Search", "new"], clientEnv)).toMatchObject({
    code: 0,
    stderr: 'No agent has the tag "Search". Did you mean "search"?\n',
  });
});
