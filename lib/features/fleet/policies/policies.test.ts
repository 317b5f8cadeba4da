import { describe, expect, test } from "vitest";
import { DIALECTS, testServer } from "@/lib/testing/server";

const PATH = "/v1/agents/ada/policy";

describe.each(DIALECTS)("policy versions on %s", (dialect) => {
  test("each save has its author, note and diff, and a rollback is a new version that takes effect", async () => {
    const { admin } = await testServer({ dialect });
    const grace = await admin.addPerson("grace", "admin");
    const ada = await admin.addAgent("ada", { maxCycles: 50, tools: { search: {} } });
    await grace.ok("PUT", `${PATH}?note=No%20more%20searching`, { tools: { read: {} }, maxCycles: 50 });
    expect((await ada.decide("search", { run: "a" })).outcome).toBe("halt");
    const { diff } = await admin.ok<{ diff: { kind: string }[] }>("GET", `${PATH}/versions/2`);
    expect(diff.filter(({ kind }) => kind !== "same")).toEqual([
      { kind: "removed", text: "  search: {}" },
      { kind: "added", text: "  read: {}" },
    ]);

    expect(await admin.ok("POST", `${PATH}/rollback`, { version: 1, baseVersion: 2 })).toEqual({ version: 3 });
    expect((await ada.decide("search", { run: "b" })).outcome).toBe("proceed");
    expect((await admin.ok("GET", `${PATH}/versions`)).versions).toMatchObject([
      { version: 3, actor: "person:admin", restores: 1 },
      { version: 2, actor: "person:grace", note: "No more searching" },
      { version: 1 },
    ]);
  });

  test("of edits that race from one version, one is saved", async () => {
    const { admin, entries } = await testServer({ dialect });
    const { headers } = await admin.request("GET", "/v1/policy");
    const save = (maxCycles: number) =>
      admin.request("PUT", "/v1/policy", { maxCycles }, { "if-match": headers.get("etag") });
    const replies = await Promise.all([1, 2, 3, 4].map(save));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
    expect(replies.find(({ status }) => status === 409)?.body.code).toBe("stale_policy");
    expect((await admin.request("PUT", "/v1/policy", { baseVersion: 0 })).status).toBe(409);
    expect((await admin.request("POST", "/v1/policy/rollback", { version: 0, baseVersion: 0 })).status).toBe(409);
    expect(await entries("policy.saved")).toHaveLength(1);
    expect(await admin.ok("PUT", "/v1/policy", { maxCycles: 9 })).toEqual({ version: 2 });
  });
});

test("an agent's policy is read as written and as it applies", async () => {
  const { admin } = await testServer();
  await admin.ok("PUT", "/v1/policy", { budget: { usd: 5, tokens: 9 }, tools: { a: {} } });
  const own = { budget: { usd: 1 }, tools: { b: {} } };
  await admin.addAgent("ada", { ...own, baseVersion: 0 });
  expect(await admin.ok("GET", PATH)).toEqual({
    version: 1,
    policy: own,
    origins: expect.arrayContaining([{ path: "budget.tokens", value: 9, from: [{ layer: "fleet" }] }]),
    effective: { mode: "enforce", maxCycles: 100, budget: { usd: 1, tokens: 9 }, tools: { b: {} } },
  });
});

test("bad requests name their cause and save nothing", async () => {
  const { admin, entries } = await testServer();
  const oncall = await admin.addPerson("otto", "oncall");
  const replies = [
    await admin.request("PUT", "/v1/policy", { maxCycle: 3 }),
    await admin.request("PUT", "/v1/policy", {}, { "if-match": "yesterday" }),
    await admin.request("POST", "/v1/policy/rollback", { version: 7 }),
    await admin.request("GET", PATH),
    await oncall.request("PUT", "/v1/policy", {}),
    await oncall.request("POST", "/v1/policy/rollback", { version: 0 }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([400, 400, 404, 404, 403, 403]);
  expect(replies[0].body).toMatchObject({ path: "maxCycle", detail: expect.stringContaining('"maxCycles"') });
  expect(await entries("policy.saved")).toEqual([]);
});
