import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { ScratchStore } from "@/lib/testing/databases";
import { runCli } from "@/lib/testing/processes";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { sideDoor } from "@/lib/testing/side-door";
import { killSwitch } from "./kill-switch";

const haltsOn = (stream) => stream.events.findLast(({ event }) => event === "state")?.data.halts;

/** Makes every append fail at once, as a full disk does. Returns how to mend it. */
async function refuseWrites(store: ScratchStore) {
  const run = await sideDoor(store);
  await run(`CREATE TRIGGER refuse BEFORE INSERT ON "Entry" BEGIN SELECT RAISE(FAIL, 'disk full'); END`);
  return () => run("DROP TRIGGER refuse");
}

describe.each(DIALECTS)("the kill switch on %s", (dialect) => {
  test("tells agents while the store is locked, answers 503, and is appended first on recovery", async () => {
    const { admin, store, entries, core } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    const stream = await agent.listen("/v1/signal?instance=one");
    const run = await sideDoor(store);
    await run(dialect === "sqlite" ? "BEGIN IMMEDIATE" : `BEGIN; SELECT * FROM "LedgerHead" FOR UPDATE`);
    const sizeBefore = core.writer.size;

    let answered = false;
    const request = admin.request("POST", "/v1/halts", { scope: { kind: "fleet" }, reason: "Now" }).finally(() => {
      answered = true;
    });
    await expect.poll(() => haltsOn(stream)).toHaveLength(1);
    expect(answered).toBe(false);
    expect(await request).toMatchObject({ status: 503, body: { code: "halt_not_recorded", layer: "store" } });
    expect((await request).headers.get("connection")).toBe("close");
    const [{ id }] = haltsOn(stream);
    expect(await admin.ok("GET", "/v1/status")).toMatchObject({
      halts: [{ id, recorded: false }],
      agents: [{ halted: true }],
    });

    await run("ROLLBACK");
    const decide = () => agent.decide("refund", { id: "d" }).catch(() => undefined);
    await expect.poll(decide).toMatchObject({ outcome: "halt", reason: "kill_switch" });
    expect(await entries("halt.started")).toMatchObject([
      { leaf: { seq: sizeBefore + 1, actor: "person:admin", facts: { id } } },
    ]);
    await admin.release(id);
    await expect.poll(() => haltsOn(stream)).toEqual([]);
    // At no moment between the request and the release was the agent told that all was well.
    const told = stream.events
      .filter(({ event }) => event === "state")
      .map(({ data }) => (data as { halts: [] }).halts.length);
    expect(told.join("")).toMatch(/^01+0$/);
  });

  test("on one core reaches the streams of another, whose answers are on the same receipt", async () => {
    const first = await testServer({ dialect });
    const second = await testServer({ store: first.store });
    const agent = await second.admin.addAgent("billing");
    const stream = await agent.listen("/v1/signal?instance=far");
    const { id } = await first.admin.halt();
    await expect.poll(() => haltsOn(stream)).toMatchObject([{ id }]);
    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "far", state: "stopped" });
    expect((await first.admin.ok("GET", `/v1/halts/${id}`)).instances).toMatchObject([
      { instance: "far", state: "stopped" },
    ]);
  });

  test("reopens in bulk only the runs that the filter names", async () => {
    const { admin, entries } = await testServer({ dialect });
    const [billing, support] = [
      await admin.addAgent("billing", { tools: { search: {} }, maxCycles: 1 }),
      await admin.addAgent("support", { tools: {} }),
    ];
    await Promise.all(Array.from({ length: 120 }, (_, run) => billing.decide("refund", { run: `r${run}` })));
    for (const n of [1, 2]) await billing.decide("search", { run: "long", args: { n } });
    await support.decide("refund");
    const reopen = (filter: object) =>
      admin.request("POST", "/v1/halted-runs/reopen", { reason: "A bad policy", ...filter });
    for (const filter of [{}, { agent: "billing", chekc: "x" }]) expect((await reopen(filter)).status).toBe(400);
    expect((await reopen({ since: "2999-01-01T00:00:00Z" })).body).toMatchObject({ reopened: 0 });
    expect((await reopen({ agent: "billing", check: "allow-list" })).body).toEqual({ reopened: 120, more: false });
    expect(await entries("run.reopened")).toHaveLength(120);
    expect((await billing.observe("go", { run: "r8" })).outcome).toBe("proceed");
    expect((await admin.ok<{ groups: object[] }>("GET", "/v1/halted-runs")).groups).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ agent: "support", runs: 1 }),
        expect.objectContaining({ haltReason: "cycle_limit" }),
      ]),
    );
  });
});

test("a halt that was never recorded outlives its core, and trying again does not stack it", async () => {
  const { admin, store, stop, core } = await testServer();
  await admin.addAgent("billing");
  const mend = await refuseWrites(store);
  for (const _attempt of [1, 2]) {
    const reply = await admin.request("POST", "/v1/halts", {
      scope: { kind: "agent", agent: "billing" },
      reason: "Now",
    });
    expect(reply.body.code).toBe("halt_not_recorded");
  }
  await stop();
  await mend();
  const folder = join(core.settings.dataFolder, "unrecorded-halts");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "cut-short.json"), '{"id":');
  const again = await testServer({ store, env: { CHECKSIX_LOG_LEVEL: "silent" } });
  expect(await again.admin.ok("GET", "/v1/status")).toMatchObject({
    halts: [{ reason: "Now" }],
    agents: [{ halted: true }],
  });
  await expect.poll(() => readdirSync(folder)).toEqual(["cut-short.json"]);
  expect(await again.entries("halt.started")).toHaveLength(1);
});

test("a misspelt name is refused, and not called a halt in force, while the store is locked", async () => {
  const { admin, store } = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" } });
  await admin.addAgent("billing");
  const run = await sideDoor(store);
  await run("BEGIN IMMEDIATE");
  const reply = await admin.request("POST", "/v1/halts", { scope: { kind: "agent", agent: "biling" }, reason: "Now" });
  expect([reply.status, (await admin.ok("GET", "/v1/status")).halts]).toEqual([404, []]);
  await run("ROLLBACK");
});

test("a core that cannot read its store falls silent, but still passes on a halt", async () => {
  const { admin, store, core } = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" } });
  const agent = await admin.addAgent("billing");
  const stream = await agent.listen("/v1/signal?instance=one");
  await expect.poll(() => haltsOn(stream)).toEqual([]);
  const run = await sideDoor(store);
  await run(`ALTER TABLE "LedgerHead" RENAME TO "Gone"`);
  await expect.poll(() => core.writer.headAgeMs).toBeGreaterThan(1300);
  const late = agent.listen("/v1/signal?instance=two");
  const heard = stream.events.length;
  await expect.poll(() => core.writer.headAgeMs).toBeGreaterThan(3400);
  expect((await admin.request("POST", "/v1/halts", { scope: { kind: "fleet" }, reason: "Now" })).body.code).toBe(
    "halt_not_recorded",
  );
  const halted = { event: "state", data: { stale: true, halts: [{ reason: "Now" }] } };
  await expect.poll(() => stream.events.length).toBeGreaterThan(heard);
  expect(stream.events.slice(heard)).toMatchObject([halted]);
  const { events } = await late;
  await expect.poll(() => events).toMatchObject([halted]);
  await run(`ALTER TABLE "Gone" RENAME TO "LedgerHead"`);
  await expect.poll(() => stream.events.at(-1)?.event).toBe("heartbeat");
});

test("a halt goes ahead of the steps that are queued", async () => {
  const { admin, core } = await testServer();
  const agent = await admin.addAgent("billing");
  const gate = new AbortController();
  const blocking = core.writer.write(() => new Promise((resolve) => gate.signal.addEventListener("abort", resolve)));
  const steps = Array.from({ length: 30 }, (_, run) => agent.decide("refund", { run: `r${run}` }));
  await expect.poll(() => core.writer.queued).toBeGreaterThanOrEqual(30);
  const halting = admin.halt();
  await expect.poll(() => core.service(killSwitch).unrecorded).toHaveLength(1);
  gate.abort();
  await Promise.all([blocking, halting]);
  expect(new Set((await Promise.all(steps)).map(({ reason }) => reason))).toEqual(new Set(["kill_switch"]));
});

test("halts stack, resume agent by agent, and raise and resolve their alerts", async () => {
  const { admin, core } = await testServer();
  const agents = [await admin.addAgent("billing", undefined, ["money"]), await admin.addAgent("support")];
  const outcomes = async () =>
    (await Promise.all(agents.map((agent) => agent.observe("go")))).map(({ outcome }) => outcome);
  const [fleet, tag] = [await admin.halt(), await admin.halt({ kind: "tag", tag: "money" })];
  await admin.release(fleet.id, "billing");
  expect(await outcomes()).toEqual(["halt", "halt"]);
  expect((await admin.request("POST", `/v1/halts/${tag.id}/release`, { reason: "x", agent: "support" })).status).toBe(
    409,
  );
  expect(
    (await agents[1]?.request("POST", `/v1/halts/${tag.id}/ack`, { instance: "i", state: "stopped" }))?.status,
  ).toBe(404);
  await admin.release(tag.id);
  expect(await outcomes()).toEqual(["proceed", "halt"]);
  expect(await core.db.alert.findMany({ where: { kind: "halt", resolvedAt: null } })).toMatchObject([
    { path: `/halts/${fleet.id}` },
  ]);
  expect(
    (await admin.request("POST", "/v1/halts", { scope: { kind: "agent", agent: "nobody" }, reason: "x" })).status,
  ).toBe(404);
  expect((await admin.ok("GET", "/v1/status")).halts).toHaveLength(1);
});

describe("the command line", () => {
  test("halts, names who has not stopped, and resumes", async () => {
    const { admin, clientEnv } = await testServer();
    await (await admin.addAgent("billing")).decide("refund", { instance: "pod\u001b[2J" });
    const halted = await runCli(["halt", "--reason", "It loops", "--wait", "0"], clientEnv);
    expect(halted).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("billing/pod\\u001b[2J is silent, with 1 open permit"),
    });
    expect((await runCli(["resume", "--agent", "billing", "--reason", "Mended"], clientEnv)).stdout).toMatch(
      /Released billing from halt_.*Still in force/s,
    );
    expect((await runCli(["resume", "--reason", "Mended"], clientEnv)).stdout).toContain("No halt is in force");
    expect((await runCli(["status"], clientEnv)).stdout).toContain("0 of 1 instance can be stopped now");
  });

  test("does not take a goodbye with a permit open for a stop", async () => {
    const { admin, clientEnv, core } = await testServer();
    const agent = await admin.addAgent("billing");
    await agent.decide("refund", { instance: "pod" });
    const halting = runCli(["halt", "--reason", "It loops", "--wait", "60"], clientEnv);
    await expect.poll(() => core.db.halt.count()).toBe(1);
    await agent.ok("POST", "/v1/instances/pod/goodbye");
    expect(await halting).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("billing/pod retired with a permit"),
    });
  });

  test("halts on the store with no core running, and the next core obeys", async () => {
    const { admin, store, stop, clientEnv, port } = await testServer();
    const agent = await admin.addAgent("billing");
    await stop();
    expect(await runCli(["halt", "--reason", "Now"], clientEnv)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--local"),
    });
    expect((await runCli(["halt", "--local", "--reason", "Now"], store.env)).code).toBe(0);
    await testServer({ store, port });
    expect((await agent.decide("refund")).reason).toBe("kill_switch");
  });
});
