import { expect, test, vi } from "vitest";
import { backtest } from "@/lib/offline/backtests/backtest";
import { testServer } from "@/lib/testing/server";

const refusal = ({ status, body }) => [status, body.code, body.path];

test("a tag's policy judges its agents from the next step, is named in their entries, and can be backtested", async () => {
  const { admin, core } = await testServer();
  const [ada, bo] = [await admin.addAgent("ada", undefined, ["pay", "eu"]), await admin.addAgent("bo")];
  const factsOf = async ({ seq }) => JSON.parse((await core.db.entry.findUnique({ where: { seq } })).leaf).facts;
  await admin.ok("PUT", "/v1/tags/pay/policy", { maxCycles: 50 });
  expect(await factsOf(await ada.decide("wipe", { run: "1" }))).toMatchObject({ tagPolicies: { pay: 1 } });
  expect((await factsOf(await bo.decide("wipe")))?.tagPolicies).toBeUndefined();

  const draft = { tools: { search: {} } };
  const report = await backtest(core.db, { tag: "pay", draft, since: 0, maxRuns: 9, upTo: core.writer.size });
  expect(report).toMatchObject({ runs: 1, runsUnderOlderPolicy: 0, newlyStopped: { items: [{ agent: "ada" }] } });

  expect(await admin.ok("PUT", "/v1/tags/pay/policy", draft)).toEqual({ version: 2 });
  expect([(await ada.decide("wipe", { run: "2" })).outcome, (await bo.decide("wipe")).outcome]).toEqual([
    "halt",
    "proceed",
  ]);
  const { origins } = await admin.ok("GET", "/v1/agents/ada/policy");
  expect(origins).toContainEqual({ path: "tools", value: ["search"], from: [{ layer: "tag", tag: "pay" }] });

  await admin.ok("PUT", "/v1/agents/ada/tags", { tags: ["eu"] });
  expect((await ada.decide("wipe", { run: "3" })).outcome).toBe("proceed");
  await admin.ok("POST", "/v1/tags/pay/policy/rollback", { version: 1 });
  expect((await admin.ok("GET", "/v1/tags/pay/policy/versions")).versions).toMatchObject([{ restores: 1 }, {}, {}]);
  expect(await admin.ok("GET", "/v1/policy")).toMatchObject({ version: 0, policy: {} });
});

test("a conflict between two tags is refused wherever it would arise, and two can change together", async () => {
  const { admin } = await testServer();
  await admin.ok("PUT", "/v1/tags/a/policy", { mode: "watch" });
  await admin.ok("PUT", "/v1/tags/b/policy", { mode: "enforce" });
  await admin.addAgent("ada", undefined, ["a"]);
  const tags = ["a", "b"];
  const conflict = (path) => [409, "policy_conflict", path];
  expect(refusal(await admin.request("POST", "/v1/agents", { name: "bo", tags }))).toEqual(conflict("tags"));
  expect(refusal(await admin.request("PUT", "/v1/agents/ada/tags", { tags }))).toEqual(conflict("tags"));

  await admin.ok("PUT", "/v1/tags/b/policy", { mode: "watch" });
  await admin.ok("PUT", "/v1/agents/ada/tags", { tags });
  expect(refusal(await admin.request("PUT", "/v1/tags/a/policy", { mode: "enforce" }))).toEqual(conflict("mode"));
  expect(refusal(await admin.request("POST", "/v1/tags/b/policy/rollback", { version: 1 }))).toEqual(conflict("mode"));
  await admin.ok("POST", "/v1/policies", { policies: tags.map((tag) => ({ tag, policy: { mode: "enforce" } })) });
  expect((await admin.ok("GET", "/v1/agents/ada/policy")).effective.mode).toBe("enforce");
});

test("large layers are compared while a halt and another save go ahead, and again after that save", async () => {
  const { admin, core } = await testServer();
  const tools = (settings) => Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`tool_${at}`, settings]));
  await admin.ok("PUT", "/v1/tags/a/policy", { tools: { ...tools({}), refund: { approval: "person" } } });
  await admin.ok("PUT", "/v1/tags/b/policy", { tools: { ...tools({}), refund: {}, wipe: {} } });
  const ada = await admin.addAgent("ada", undefined, ["a", "b"]);
  const outcomeOf = async (tool) => (await ada.decide(tool, { run: tool })).outcome;
  expect(await Promise.all(["tool_7", "refund", "wipe"].map(outcomeOf))).toEqual(["proceed", "hold", "halt"]);
  const { headers, body } = await admin.request("GET", "/v1/agents/ada/policy");
  expect([headers.get("etag"), Object.keys(body.effective.tools).length]).toEqual(['"0"', 1501]);

  await admin.ok("PUT", "/v1/agents/ada/tags", { tags: ["a"] });
  await admin.ok("PUT", "/v1/tags/c/policy", { maxCycles: 5 });
  const run = core.pool.run.bind(core.pool);
  vi.spyOn(core.pool, "run").mockImplementationOnce(async (...args) => {
    await admin.halt();
    await admin.ok("PUT", "/v1/tags/c/policy", { tools: { refund: { approval: "none" } } });
    return run(...args);
  });
  const retagged = await admin.request("PUT", "/v1/agents/ada/tags", { tags: ["a", "c"] });
  expect(refusal(retagged)).toEqual([409, "policy_conflict", "tags"]);
});

test("a team's admin tightens their own policies, and what the fleet sets later still holds", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", undefined, ["pay"]);
  await admin.addAgent("bo", { maxCycles: 5 }, ["ops"]);
  const team = await admin.addPerson("tess", "admin", { tags: ["pay"] });
  const lifted = { tools: { refund: { approval: "none" } }, checks: { secret: "deny" } };
  await team.ok("PUT", "/v1/agents/ada/policy", lifted);
  await admin.ok("PUT", "/v1/policy", { tools: { "*": { approval: "person" } }, patterns: { secret: ["plum-\\d+"] } });
  expect((await ada.decide("refund", { run: "1" })).outcome).toBe("hold");
  // The fleet's own pattern halts by default, and the team's `deny` must not make that milder.
  expect((await ada.observe("It is plum-77.", { run: "2" })).outcome).toBe("halt");

  const loosens = [403, "loosens_policy", "tools.refund.approval"];
  expect(refusal(await team.request("PUT", "/v1/tags/pay/policy", lifted))).toEqual(loosens);
  expect(refusal(await team.request("POST", "/v1/agents/ada/policy/rollback", { version: 1 }))).toEqual(loosens);
  await team.ok("PUT", "/v1/tags/pay/policy", { maxCycles: 10 });
  expect((await team.ok("GET", "/v1/policies")).policies).toEqual([
    { tag: "pay", version: 1 },
    { agent: "ada", version: 1 },
  ]);

  await admin.ok("PUT", "/v1/tags/pay/policy", { ratePerMinute: 5 });
  await team.ok("PUT", "/v1/tags/pay/policy", { ratePerMinute: 4 });
  const removes = [403, "loosens_policy", "ratePerMinute"];
  expect(refusal(await team.request("PUT", "/v1/tags/pay/policy", {}))).toEqual(removes);
  expect(refusal(await team.request("POST", "/v1/tags/pay/policy/rollback", { version: 1 }))).toEqual(removes);

  const statuses = async (path, named) => [
    (await team.request("GET", path)).status,
    (await team.request("PUT", path, {})).status,
    (await team.request("POST", "/v1/policies", { policies: [{ ...named, policy: {} }] })).status,
    (await team.request("POST", "/v1/backtests", { ...named, policy: {} })).status,
  ];
  expect(await statuses("/v1/policy", {})).toEqual([200, 403, 403, 403]);
  expect(await statuses("/v1/tags/ops/policy", { tag: "ops" })).toEqual([404, 404, 404, 404]);
  expect(await statuses("/v1/agents/bo/policy", { agent: "bo" })).toEqual([404, 404, 404, 404]);
  const mute = { check: "secret", agent: "ada", until: new Date(Date.now() + 60_000).toISOString() };
  expect((await team.request("POST", "/v1/mutes", mute)).status).toBe(403);
});
