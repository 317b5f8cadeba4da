import { expect, test } from "vitest";
import { readPeople } from "@/lib/features/fleet/people/queries";
import { previewHalt } from "@/lib/features/kill-switch/halts/preview";
import { testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";

test("a retired agent has no key and is on no list, while its history stays and it can come back", async () => {
  const { admin, core, entries } = await testServer();
  const ada = await admin.addAgent("ada", { maxCycles: 7 }, ["a", "b"]);
  await ada.observe("Hello", { instance: "one" });
  const retire = () => admin.request("POST", "/v1/agents/ada/retire", { reason: "Replaced" });
  const codeOf = async (path, body = {}) => (await admin.request("POST", path, body)).body.code;

  const stream = await ada.listen("/v1/signal?instance=one");
  await soon(async () =>
    (await admin.ok("GET", "/v1/status")).readiness.unready.map(({ standing }) => standing),
  ).not.toContain("no_stream");
  expect((await retire()).body.code).toBe("instance_alive");
  stream.close();
  await soon(async () => (await retire()).status).toBe(200);

  expect((await ada.request("POST", "/v1/steps", { id: "1", run: "1", stage: "observe", content: "" })).status).toBe(
    401,
  );
  expect(await admin.ok("GET", "/v1/agents")).toEqual({ agents: [] });
  expect((await previewHalt(core, { kind: "fleet" }, core.now())).agents).toEqual([]);
  expect(await admin.ok("GET", "/v1/status")).toMatchObject({ agents: [], readiness: { total: 0 } });
  expect((await admin.ok("GET", "/v1/runs?agent=ada")).runs).toHaveLength(1);
  expect((await admin.ok("GET", "/v1/agents/ada/policy")).policy).toEqual({ maxCycles: 7 });
  expect(await entries("agent.retired")).toMatchObject([{ content: { reason: "Replaced" } }]);
  expect([await codeOf("/v1/agents/ada/keys"), await codeOf("/v1/agents", { name: "ada" })]).toEqual([
    "agent_retired",
    "agent_exists",
  ]);

  await admin.ok("PUT", "/v1/tags/a/policy", { mode: "watch" });
  await admin.ok("PUT", "/v1/tags/b/policy", { mode: "enforce" });
  expect(await codeOf("/v1/agents/ada/reinstate")).toBe("policy_conflict");
  await admin.ok("PUT", "/v1/tags/a/policy", {});
  await admin.halt({ kind: "tag", tag: "a" });
  await admin.ok("POST", "/v1/agents/ada/reinstate");
  await admin.ok("POST", "/v1/agents/ada/keys", {});
  expect((await admin.ok("GET", "/v1/status")).agents).toMatchObject([{ name: "ada", halted: true }]);
});

test("a retired person is disabled and listed apart, and what they did keeps their name", async () => {
  const { admin, core, entries } = await testServer();
  const olga = await admin.addPerson("olga", "oncall");
  await olga.halt();
  const listed = async () => (await readPeople(core.db, core.now())).people.find(({ name }) => name === "olga");
  await admin.ok("PATCH", "/v1/people/olga", { retired: true });
  expect((await olga.request("GET", "/v1/me")).status).toBe(401);
  expect(await listed()).toMatchObject({ disabled: true, retired: true });
  expect(await entries("halt.started")).toMatchObject([{ leaf: { actor: "person:olga" } }]);
  expect(await entries("person.retired")).toHaveLength(1);
  await admin.ok("PATCH", "/v1/people/olga", { disabled: false });
  expect(await listed()).toMatchObject({ disabled: false, retired: false });
});
