import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";

/** A boss with the tag `core`, and a helper whose instance `h1` works on the boss's child run. */
async function setUp(dialect) {
  const server = await testServer({ dialect });
  const { admin } = server;
  const [boss, helper] = [await admin.addAgent("boss", undefined, ["core"]), await admin.addAgent("helper")];
  await boss.observe("plan", { run: "top", instance: "b1" });
  const { parentToken } = await boss.ok("POST", "/v1/runs/top/parent-token");
  await helper.observe("part", { run: "child", parentToken, instance: "h1" });
  async function halt() {
    const { id, seq } = await admin.halt({ kind: "tag", tag: "core" });
    const receipt = () => admin.ok("GET", `/v1/halts/${id}`);
    return {
      id,
      seq,
      receipt,
      states: async () => (await receipt()).instances.map(({ state }) => state),
      progress: async () => (await admin.ok("GET", "/v1/status")).halts[0].progress,
      stop: (agent, instance, seq) => agent.ok("POST", `/v1/halts/${id}/ack`, { instance, state: "stopped", seq }),
    };
  }
  const openAlerts = () => server.core.db.alert.count({ where: { kind: "instance_not_stopped", resolvedAt: null } });
  return { ...server, boss, helper, halt, openAlerts };
}

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("`stopped` with no seq waits for an open permit, even one that lapsed", async () => {
    const { boss, helper, halt, clock, entries, openAlerts } = await setUp(dialect);
    const permit = await boss.decide("refund", { run: "top", instance: "b1" });
    const { stop, receipt, progress } = await halt();
    await stop(helper, "h1");
    await stop(boss, "b1");
    expect((await receipt()).instances[0]).toMatchObject({ state: "stopping", confirmed: false, openPermits: 1 });

    clock.offsetMs += 60 * MINUTE_MS;
    await expect.poll(() => entries("permit.lapsed")).toHaveLength(1);
    await expect.poll(openAlerts).toBe(1);
    expect(await progress()).toMatchObject({ confirmed: 1, waiting: 1 });

    await boss.act(permit.id, { run: "top", instance: "b1" });
    const [line] = (await receipt()).instances;
    expect(line).toMatchObject({ state: "stopped", confirmed: true });
    expect(line.stoppedAfterMs).toBeGreaterThanOrEqual(60 * MINUTE_MS);
    expect(await progress()).toMatchObject({ confirmed: 2, waiting: 0 });
    await expect.poll(openAlerts).toBe(0);
  });

  test("`stopped` answers for the permits up to its seq, and is timed from the answer that does", async () => {
    const { boss, halt, clock } = await setUp(dialect);
    const permit = await boss.decide("refund", { run: "top", instance: "b1" });
    const { stop, states, receipt, progress } = await halt();
    await stop(boss, "b1", permit.seq - 1);
    expect(await states()).toEqual(["stopping", "silent"]);
    clock.offsetMs += MINUTE_MS;
    await stop(boss, "b1", permit.seq);
    const [line] = (await receipt()).instances;
    expect(line).toMatchObject({ state: "stopped", confirmed: true, openPermits: 1 });
    expect(line.stoppedAfterMs).toBeGreaterThanOrEqual(MINUTE_MS);
    expect(await progress()).toMatchObject({ confirmed: 1, waiting: 1 });
  });

  test.each(["b1", "b2"])(
    "%s holds the permit of a decision that it sends again after b1 retired",
    async (instance) => {
      const { boss, halt } = await setUp(dialect);
      await boss.decide("refund", { id: "once", run: "top", instance: "b1" });
      await boss.ok("POST", "/v1/instances/b1/goodbye");
      expect((await boss.decide("refund", { id: "once", run: "top", instance })).outcome).toBe("proceed");
      const { receipt } = await halt();
      await boss.observe("again", { instance });
      expect((await receipt()).instances[0]).toMatchObject({ instance, state: "blocked", confirmed: false });
      await boss.act("once", { run: "top", instance });
      expect((await receipt()).instances[0]).toMatchObject({ instance, confirmed: true });
    },
  );

  test("a permit counts though its core's clock is behind the one that first saw the instance", async () => {
    const { boss, halt, clock } = await setUp(dialect);
    clock.offsetMs -= MINUTE_MS;
    await boss.decide("refund", { run: "top", instance: "b1" });
    const { stop, states } = await halt();
    await stop(boss, "b1");
    expect(await states()).toEqual(["stopping", "silent"]);
  });

  test("a goodbye with a permit open is waited for until a person retires the instance", async () => {
    const { admin, boss, helper, halt, clock, openAlerts } = await setUp(dialect);
    await boss.decide("refund", { run: "top", instance: "b1" });
    const { stop, progress, receipt } = await halt();
    await stop(helper, "h1");
    await boss.ok("POST", "/v1/instances/b1/goodbye");
    expect(await progress()).toMatchObject({ confirmed: 1, waiting: 1 });
    clock.offsetMs += MINUTE_MS;
    await expect.poll(openAlerts).toBe(1);
    await admin.ok("POST", "/v1/agents/boss/instances/b1/retire", { reason: "The refund did not go out" });
    expect(await progress()).toMatchObject({ confirmed: 1, waiting: 0 });
    expect((await receipt()).retired).toMatchObject([{ instance: "b1", retiredBy: "person" }]);
    await expect.poll(openAlerts).toBe(0);
  });

  test("a refusal of one run confirms nothing once a tag has halted the whole agent", async () => {
    const { admin, helper, halt } = await setUp(dialect);
    const { states } = await halt();
    await helper.observe("more", { run: "child", instance: "h1" });
    expect(await states()).toEqual(["silent", "blocked"]);
    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    expect(await states()).toEqual(["silent", "silent"]);
  });

  test("an answer with no seq that may be from before a tag widened the halt has to be repeated", async () => {
    const { admin, helper, halt } = await setUp(dialect);
    const { stop, states } = await halt();
    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    await stop(helper, "h1");
    expect(await states()).toEqual(["silent", "stopping"]);
    await stop(helper, "h1");
    expect(await states()).toEqual(["silent", "stopped"]);
  });

  test("resuming an agent takes it and its child runs off the count, and the receipt says who, when and why", async () => {
    const { admin, boss, helper, halt, entries } = await setUp(dialect);
    const { id, stop, receipt, progress, states } = await halt();
    await stop(boss, "b1");
    await stop(helper, "h1");
    const olga = await admin.addPerson("olga", "oncall");
    await olga.ok("POST", `/v1/halts/${id}/release`, { agent: "boss", reason: "It was not the cause" });
    const [{ leaf }] = await entries("halt.released");
    const resumed = { state: "resumed", confirmed: false, hadStoppedAfterMs: expect.any(Number) };
    expect(await receipt()).toMatchObject({
      counts: { total: 2, confirmed: 0, stopped: 0, resumed: 2 },
      instances: [resumed, resumed],
      resumed: [{ agent: "boss", actor: "person:olga", at: leaf.at, seq: leaf.seq, reason: "It was not the cause" }],
    });
    expect((await receipt()).instances[0]).not.toHaveProperty("stoppedAfterMs");
    expect(await progress()).toMatchObject({ confirmed: 0, waiting: 0 });

    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    expect(await states()).toEqual(["resumed", "silent"]);
  });

  test("an instance that works for two halted agents stops for the one that is not resumed", async () => {
    const { admin, helper, halt } = await setUp(dialect);
    const other = await admin.addAgent("other", undefined, ["core"]);
    await other.observe("plan", { run: "top" });
    const { parentToken } = await other.ok("POST", "/v1/runs/top/parent-token");
    await helper.observe("part", { run: "second", parentToken, instance: "h1" });
    const permit = await helper.decide("refund", { run: "child", instance: "h1" });
    const { id, stop, states } = await halt();
    await admin.release(id, "boss");
    await stop(helper, "h1");
    expect(await states()).toEqual(["resumed", "stopping"]);
    await helper.act(permit.id, { run: "child", instance: "h1" });
    expect(await states()).toEqual(["resumed", "stopped"]);
  });
});
