import { describe, expect, test } from "vitest";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { sideDoor } from "@/lib/testing/side-door";

const LOCKS = {
  sqlite: ["BEGIN IMMEDIATE"],
  postgresql: [`BEGIN; SELECT * FROM "LedgerHead" FOR UPDATE`, `BEGIN; LOCK TABLE "Entry" IN SHARE MODE`],
};
const mayRun = (agent, context = {}) => agent.request("POST", "/ofrep/v1/evaluate/flags/may-run", { context });

describe.each(DIALECTS)("on %s", (dialect) => {
  test.each(LOCKS[dialect])("nothing says yes from the moment of %s", async (lock) => {
    const { admin, store, core } = await testServer({ dialect, env: { CHECKSIX_LOG_LEVEL: "silent" } });
    const [ada, bo] = [await admin.addAgent("ada"), await admin.addAgent("bo")];
    await admin.halt({ kind: "agent", agent: "bo" });
    const ask = async () => {
      const [health, flag] = await Promise.all([ada.request("GET", "/healthz"), mayRun(ada)]);
      return [health.status, health.body.parts.store.state, flag.body.value ?? flag.body.code];
    };
    expect(await ask()).toEqual([200, "ok", true]);
    const run = await sideDoor(store);
    await core.writer.idle();
    await run(lock);
    const [answers, halted] = await Promise.all([ask(), mayRun(bo)]);
    await run("ROLLBACK");
    expect(answers).toEqual([503, "failing", "store_unavailable"]);
    expect(halted.body.value).toBe(false);
    await expect.poll(ask).toEqual([200, "ok", true]);
  });

  test("may-run is false as soon as another core has answered a halt", async () => {
    const first = await testServer({ dialect });
    const ada = await (await testServer({ store: first.store })).admin.addAgent("ada");
    expect((await mayRun(ada)).body.value).toBe(true);
    await first.admin.halt();
    expect((await mayRun(ada)).body.value).toBe(false);
  });
});

test("may-run is false for every run whose steps are refused", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { tools: {} });
  await ada.observe("plan", { run: "top" });
  await admin.halt({ kind: "run", agent: "ada", run: "top" });
  await ada.observe("begun under the halt", { run: "child", parentRun: "top" });
  await ada.decide("refund", { run: "checked" });
  const answers = await Promise.all(["top", "child", "checked", "new"].map((run) => mayRun(ada, { run })));
  expect(answers.map(({ body }) => body.value)).toEqual([false, false, false, true]);
});
