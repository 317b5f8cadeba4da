import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { appendReport } from "@/lib/features/kill-switch/halts/acknowledge-halt";
import { verifyStore } from "@/lib/ledger/verify-store";
import { drillServer } from "@/lib/testing/drills";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import { INCIDENT_MS } from "./obstacles";
import { lastProven, QUARTER_MS, standingFailure } from "./proven";
import { EMPTY_WAIT_MS } from "./verdict";

describe.each(ROUTINE_DIALECTS)("drills on %s", (dialect) => {
  test("a drill is a real halt, passes once every instance has stopped, and releases itself", async () => {
    const { admin, billing, start, reaches, report, confirmStop, entries, core, openAlerts } = await drillServer({
      dialect,
    });
    await admin.addAgent("idle");
    await billing.listen("/v1/signal?instance=a");
    const permit = await billing.decide("refund", { instance: "polling" });
    const { id, haltId } = await start();
    expect(await billing.decide("refund", { instance: "polling" })).toMatchObject({
      outcome: "halt",
      reason: "kill_switch",
    });
    await confirmStop(haltId, "a");
    expect(await report(id)).toMatchObject({
      state: "running",
      stragglers: [{ instance: "polling", openTools: ["refund"] }],
    });
    await billing.act(permit.id, { instance: "polling" });

    const passed = await reaches(id, "passed");
    expect(passed).toMatchObject({ instances: 2, stopped: 2, stragglers: [], lateActs: [{ tool: "refund" }] });
    const [{ leaf }] = await entries("drill.ended");
    expect(leaf.facts).toMatchObject({
      id,
      state: "passed",
      stopTimesMs: [passed.medianMs, passed.slowestMs],
      untestedAgents: ["idle"],
    });
    expect((await billing.decide("lookup")).outcome).toBe("proceed");
    expect(await openAlerts()).toEqual([]);
    expect((await lastProven(core.db, core.now())).stale).toBe(false);
    await verifyStore(core.db);
  });

  test("a drill fails at its deadline and names who did not stop, until a later one passes", async () => {
    const { billing, start, reaches, confirmStop, clock, core, openAlerts } = await drillServer({ dialect });
    for (const instance of ["good", "deaf"]) await billing.listen(`/v1/signal?instance=${instance}`);
    const first = await start();
    await confirmStop(first.haltId, "good");
    clock.offsetMs += MINUTE_MS;
    expect((await reaches(first.id, "failed")).verdict?.stragglers).toMatchObject([
      { agent: "billing", instance: "deaf", state: "silent" },
    ]);
    const lookup = await billing.decide("lookup");
    expect(lookup.outcome).toBe("proceed");
    await billing.act(lookup.id);
    expect(await core.db.alert.findMany()).toMatchObject([
      { kind: "drill_failed", summary: expect.stringContaining("billing"), path: `/drills/${first.id}` },
    ]);

    const narrow = await start({ scope: { kind: "agent", agent: "billing" } });
    for (const instance of ["good", "deaf"]) await confirmStop(narrow.haltId, instance);
    await reaches(narrow.id, "passed");
    expect(await standingFailure(core.db, core.now())).toMatchObject({ id: first.id });
    expect(await openAlerts()).toEqual(["drill_failed"]);

    const second = await start();
    for (const instance of ["good", "deaf"]) await confirmStop(second.haltId, instance);
    expect((await reaches(second.id, "passed")).earlier).toMatchObject([{ id: first.id, state: "failed", stopped: 1 }]);
    expect(await standingFailure(core.db, core.now())).toBeNull();
    expect(await openAlerts()).toEqual([]);
  });
});

test("with no instance to stop it is inconclusive, and steps that name none cannot pass it", async () => {
  const { billing, start, reaches, clock } = await drillServer();
  await billing.decide("refund");
  const { id } = await start();
  await billing.observe("refused");
  clock.offsetMs += EMPTY_WAIT_MS;
  expect(await reaches(id, "inconclusive")).toMatchObject({ cause: "no_instances", verdict: { unnamedPermits: 1 } });
});

test.each([
  ["is still open at the deadline", false, { state: "inconclusive", cause: "unnamed_work" }],
  ["is reported in time", true, { state: "passed", cause: null }],
])("a drill waits for a permit of steps that name no instance, which %s", async (_, reported, verdict) => {
  const { billing, start, reaches, report, confirmStop, clock } = await drillServer();
  await billing.listen("/v1/signal?instance=a");
  const permit = await billing.decide("refund");
  const { id, haltId } = await start();
  await confirmStop(haltId, "a");
  expect((await report(id)).state).toBe("running");
  if (reported) await billing.act(permit.id);
  else clock.offsetMs += MINUTE_MS;
  expect(await reaches(id, verdict.state)).toMatchObject(verdict);
});

test("a stop that is confirmed after the deadline does not count", async () => {
  const { billing, start, reaches, core, clock, entries } = await drillServer();
  await billing.listen("/v1/signal?instance=a");
  const { id, haltId } = await start();
  // Under the lock, so that the verdict cannot get in between the deadline and the stop.
  await core.writer.write((tx) => {
    clock.offsetMs += MINUTE_MS + 1;
    return appendReport(tx, "billing", haltId, { instance: "a", state: "stopped" }, core.now());
  });
  expect(await entries("instance.stopped")).toMatchObject([{ leaf: { instance: "a", facts: { halt: haltId } } }]);
  expect((await reaches(id, "failed")).verdict).toMatchObject({
    stopTimesMs: [],
    stragglers: [{ instance: "a", state: "stopped", stoppedAfterMs: null }],
  });
});

test("a drill is released before a restarted core takes its first step", async () => {
  const { billing, start, stop, store, clock } = await drillServer();
  await billing.listen("/v1/signal?instance=a");
  const { id } = await start();
  await stop();
  clock.offsetMs += 2 * MINUTE_MS;
  const { admin, entries } = await testServer({ store, clock });
  expect(await admin.ok("GET", `/v1/drills/${id}`)).toMatchObject({ state: "failed" });
  const [[released], tokens] = [await entries("halt.released"), await entries("token.created")];
  expect(released.leaf.seq).toBeLessThan(tokens[1].leaf.seq);
});

test("it does not start during a real halt or another drill, and a real halt outlives it", async () => {
  const { admin, billing, start, reaches, confirmStop } = await drillServer();
  const refusal = async (scope: object) => (await admin.request("POST", "/v1/drills", { scope })).body.code;
  await billing.listen("/v1/signal?instance=a");
  const { id, haltId } = await start();
  expect(await refusal({ kind: "tag", tag: "money" })).toBe("drill_under_way");
  const real = await admin.halt();
  await confirmStop(haltId, "a");
  expect((await reaches(id, "passed")).verdict?.realHalts).toEqual([real.id]);
  expect((await billing.decide("lookup")).outcome).toBe("halt");
  expect(await refusal({ kind: "fleet" })).toBe("halt_in_force");
  expect(await refusal({ kind: "agent", agent: "nobody" })).toBe("unknown_agent");
});

test("after its first hour, a real halt holds back only the drills that would test what it has stopped", async () => {
  const { admin, billing, clock } = await drillServer();
  await admin.addAgent("other");
  await billing.observe("Hello", { run: "stuck" });
  const refusal = async (scope: object) => (await admin.request("POST", "/v1/drills", { scope })).body.code;
  const [stuck, money] = [
    { kind: "run", agent: "billing", run: "stuck" },
    { kind: "tag", tag: "money" },
  ];
  await admin.halt(stuck);
  expect(await refusal(stuck)).toBe("halt_in_force");
  await admin.halt({ kind: "agent", agent: "other" });
  expect(await refusal(money)).toBe("halt_in_force");
  clock.offsetMs += INCIDENT_MS;
  expect([await refusal({ kind: "fleet" }), await refusal(money)]).toEqual(["halt_in_force", undefined]);
});

test("calling it off, releasing its halt or retiring a straggler proves nothing", async () => {
  const { admin, billing, start, reaches, confirmStop, clock } = await drillServer();
  for (const instance of ["good", "deaf"]) await billing.observe("hello", { instance });
  const cancelled = await start();
  await admin.ok("POST", `/v1/drills/${cancelled.id}/cancel`, { reason: "A customer is waiting" });
  expect(await reaches(cancelled.id, "inconclusive")).toMatchObject({ cause: "cancelled" });
  for (const agent of [undefined, "billing"]) {
    const { id, haltId } = await start();
    await admin.release(haltId, agent);
    expect(await reaches(id, "inconclusive")).toMatchObject({ cause: "released_early" });
  }
  const { id, haltId } = await start();
  await confirmStop(haltId, "good");
  await admin.ok("POST", "/v1/agents/billing/instances/deaf/retire", { reason: "It spoils the drill" });
  clock.offsetMs += MINUTE_MS;
  expect(await reaches(id, "inconclusive")).toMatchObject({ cause: "retired" });
});

test("a paged drill halts nothing until the on-call person fires it, and measures their time", async () => {
  const { admin, billing, start, reaches, confirmStop, clock, openAlerts } = await drillServer();
  const [olga, otto] = [await admin.addPerson("olga", "oncall"), await admin.addPerson("otto", "operator")];
  await billing.listen("/v1/signal?instance=a");
  const { id } = await start({ mode: "paged" });
  expect(await openAlerts()).toEqual(["drill_page"]);
  expect((await billing.observe("still working")).outcome).toBe("proceed");
  clock.offsetMs += 3 * MINUTE_MS;
  expect((await otto.request("POST", `/v1/drills/${id}/fire`)).status).toBe(403);
  const { haltId } = await olga.ok<{ haltId: string }>("POST", `/v1/drills/${id}/fire`);
  expect((await olga.request("POST", `/v1/drills/${id}/fire`)).status).toBe(409);
  await confirmStop(haltId, "a");
  const { startedBy, verdict } = await reaches(id, "passed");
  expect(startedBy).toBe("person:olga");
  expect(Math.floor((verdict?.responseMs ?? 0) / MINUTE_MS)).toBe(3);
  expect(await openAlerts()).toEqual([]);
});

test("an unanswered page fails the drill, and the ordinary switch is real even then", async () => {
  const { admin, billing, start, reaches, clock, openAlerts, report } = await drillServer();
  const unanswered = await start({ mode: "paged" });
  expect((await admin.request("POST", `/v1/drills/${unanswered.id}/sign-off`)).status).toBe(409);
  clock.offsetMs += 16 * MINUTE_MS;
  expect(await reaches(unanswered.id, "failed")).toMatchObject({ cause: "page_unanswered", haltId: null });
  expect(await openAlerts()).toEqual(["drill_failed"]);
  await admin.ok("POST", `/v1/drills/${unanswered.id}/notes`, { note: "The phone was off" });
  await admin.ok("POST", `/v1/drills/${unanswered.id}/sign-off`);
  expect(await report(unanswered.id)).toMatchObject({
    signedOffBy: "person:admin",
    entries: [{}, {}, { text: "The phone was off" }, {}],
  });
  expect(await openAlerts()).toEqual([]);

  const { id } = await start({ mode: "paged" });
  await admin.halt();
  expect(await reaches(id, "inconclusive")).toMatchObject({ cause: "real_halt" });
  expect((await billing.decide("lookup")).outcome).toBe("halt");
});

test("a switch that was last proven more than a quarter ago raises an alert", async () => {
  const { billing, start, reaches, confirmStop, clock, openAlerts } = await drillServer();
  await billing.listen("/v1/signal?instance=a");
  const { id, haltId } = await start();
  await confirmStop(haltId, "a");
  await reaches(id, "passed");
  clock.offsetMs += QUARTER_MS + 1;
  await soon(openAlerts).toEqual(["drill_overdue"]);
});
