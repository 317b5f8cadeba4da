import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { beginWork } from "@/lib/features/kill-switch/work-in-core";
import { DIALECTS, testServer } from "@/lib/testing/server";

const states = ({ instances }) => Object.fromEntries(instances.map(({ instance, state }) => [instance, state]));
const lastState = (stream) => stream.events.findLast(({ event }) => event === "state")?.data;

describe.each(DIALECTS)("the receipt on %s", (dialect) => {
  test("tells stopped, stopping, blocked and silent apart, and outlives the core", async () => {
    const { admin, store, stop } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    for (const instance of ["quick", "slow", "deaf"]) await agent.listen(`/v1/signal?instance=${instance}`);
    await agent.observe("hello", { instance: "polling" });
    const permit = await agent.decide("refund", { instance: "busy", run: "other" });
    const { id } = await admin.halt();
    const receipt = () => admin.ok("GET", `/v1/halts/${id}`);
    expect((await receipt()).counts).toMatchObject({ total: 5, silent: 5, confirmed: 0 });

    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "quick", state: "stopped" });
    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "quick", state: "stopping" });
    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "slow", state: "stopping" });
    for (const instance of ["polling", "busy", "deaf"]) await agent.observe("again", { instance });
    const during = await receipt();
    expect(states(during)).toEqual({
      quick: "stopped",
      slow: "stopping",
      deaf: "silent",
      polling: "blocked",
      busy: "blocked",
    });
    expect(during.counts).toMatchObject({ confirmed: 2 });
    expect(during.openPermits).toMatchObject([{ tool: "refund", instance: "busy", run: "other", open: true }]);

    await agent.act(permit.id, { instance: "busy", run: "other" });
    await stop();
    const after = await (await testServer({ store })).admin.ok("GET", `/v1/halts/${id}`);
    expect(after.counts).toMatchObject({ confirmed: 3 });
    expect(after.lateActs).toMatchObject([{ tool: "refund", instance: "busy", ok: true }]);
    expect(after.openPermits).toMatchObject([{ open: false, settledAt: expect.any(Number) }]);
  });

  test("keeps every answer when many arrive together, and each only once", async () => {
    const { admin, entries } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    const names = Array.from({ length: 40 }, (_, n) => `pod-${n}`);
    await Promise.all(names.map((instance) => agent.observe("hello", { instance, run: instance })));
    const { id } = await admin.halt();
    const acks = names.flatMap((instance) => [instance, instance]);
    await Promise.all(acks.map((instance) => agent.ok("POST", `/v1/halts/${id}/ack`, { instance, state: "stopped" })));
    expect((await admin.ok("GET", `/v1/halts/${id}`)).counts).toMatchObject({ total: 40, stopped: 40 });
    expect(await entries("instance.stopped")).toHaveLength(40);
  });

  test("a tag that widens a halt voids the earlier answer at once, and no later one", async () => {
    const { admin } = await testServer({ dialect });
    const [boss, helper] = [await admin.addAgent("boss", undefined, ["core"]), await admin.addAgent("helper")];
    await boss.observe("plan", { run: "top", instance: "b1" });
    const { parentToken } = await boss.ok("POST", "/v1/runs/top/parent-token");
    await helper.observe("part", { run: "child", parentToken, instance: "h1" });
    const { id } = await admin.halt({ kind: "tag", tag: "core" });
    const shown = async () => states(await admin.ok("GET", `/v1/halts/${id}`));
    await boss.ok("POST", `/v1/halts/${id}/ack`, { instance: "b1", state: "stopped" });
    await helper.ok("POST", `/v1/halts/${id}/ack`, { instance: "h1", state: "stopped" });
    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    expect(await shown()).toEqual({ b1: "stopped", h1: "silent" });
    await helper.ok("POST", `/v1/halts/${id}/ack`, { instance: "h1", state: "stopping" });
    await admin.ok("PUT", "/v1/agents/boss/tags", { tags: ["core", "other"] });
    expect(await shown()).toEqual({ b1: "stopped", h1: "stopping" });
  });

  test("an answer that was on its way when a tag widened the halt is refused", async () => {
    const { admin, core } = await testServer({ dialect });
    const [, helper] = [await admin.addAgent("boss", undefined, ["core"]), await admin.addAgent("helper")];
    await helper.decide("refund", { instance: "h1" });
    const { id, seq } = await admin.halt({ kind: "tag", tag: "core" });
    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    const answer = (seq) => helper.request("POST", `/v1/halts/${id}/ack`, { instance: "h1", state: "stopped", seq });
    const shown = async () => states(await admin.ok("GET", `/v1/halts/${id}`));
    expect([(await answer(seq)).body.code, await shown()]).toEqual(["halt_widened", { h1: "silent" }]);
    expect([(await answer(core.writer.size)).status, await shown()]).toEqual([200, { h1: "stopped" }]);
  });

  test("work inside the core answers again when a tag widens the halt", async () => {
    const { admin, core } = await testServer({ dialect });
    const [boss, helper] = [await admin.addAgent("boss", undefined, ["core"]), await admin.addAgent("helper")];
    await boss.observe("plan", { run: "top" });
    const { parentToken } = await boss.ok("POST", "/v1/runs/top/parent-token");
    const caller = await authenticateSecret(core, helper.key);
    const [child, own] = ["child", "own"].map((run) => beginWork(core, caller, { label: "proxy", run }));
    await helper.observe("part", { run: "child", parentToken, instance: child.instance });
    const { id } = await admin.halt({ kind: "tag", tag: "core" });
    const shown = async () => states(await admin.ok("GET", `/v1/halts/${id}`))[child.instance];
    await expect.poll(() => child.signal.aborted).toBe(true);
    child.end();
    await expect.poll(shown).toBe("stopped");
    await admin.ok("PUT", "/v1/agents/helper/tags", { tags: ["core"] });
    await expect.poll(() => own.signal.aborted).toBe(true);
    expect(await shown()).toBe("silent");
    own.end();
    await expect.poll(shown).toBe("stopped");
  });

  test("a halt reaches child runs of other agents, and only the instances that work on them", async () => {
    const { admin } = await testServer({ dialect });
    const [boss, helper] = [await admin.addAgent("boss", undefined, ["core"]), await admin.addAgent("helper")];
    await boss.observe("plan", { run: "top", instance: "b1" });
    await boss.observe("other", { run: "aside", instance: "b2" });
    const { parentToken } = await boss.ok("POST", "/v1/runs/top/parent-token");
    await helper.observe("part", { run: "child", parentToken, instance: "h1" });
    await helper.decide("search", { run: "grandchild", parentRun: "child", instance: "h2" });
    await helper.observe("own", { run: "unrelated", instance: "h3" });
    const stream = await helper.listen("/v1/signal?instance=h1");
    for (const [scope, expected] of [
      [{ kind: "run", agent: "boss", run: "top" }, ["b1", "h1", "h2"]],
      [{ kind: "tag", tag: "core" }, ["b1", "b2", "h1", "h2"]],
    ] as const) {
      const preview = await admin.ok("GET", `/v1/halt-preview?${new URLSearchParams(scope)}`);
      expect(preview).toMatchObject({ instances: expected.length, childRuns: 2, openPermits: 1 });
      const { id } = await admin.halt(scope);
      await expect.poll(() => lastState(stream)).toMatchObject({ halts: [{ id, runs: ["child", "grandchild"] }] });
      await helper.ok("POST", `/v1/halts/${id}/ack`, { instance: "h3", state: "stopped", affected: false });
      expect(Object.keys(states(await admin.ok("GET", `/v1/halts/${id}`)))).toEqual(expected);
      await admin.release(id);
    }
  });

  test("a listening instance that takes up a halted run late is no straggler, but one that held it is", async () => {
    const { admin } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    for (const instance of ["early", "late"]) await agent.listen(`/v1/signal?instance=${instance}`);
    await agent.observe("hello", { run: "top", instance: "early" });
    const { id } = await admin.halt({ kind: "run", agent: "billing", run: "top" });
    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "late", state: "stopped", affected: false });
    for (const instance of ["early", "late", "polling"]) await agent.observe("again", { run: "top", instance });
    expect(states(await admin.ok("GET", `/v1/halts/${id}`))).toEqual({ early: "silent", polling: "blocked" });
  });

  test("the instances of an agent that was resumed no longer count as stopped", async () => {
    const { admin } = await testServer({ dialect });
    const agents = [await admin.addAgent("billing"), await admin.addAgent("support")];
    const { id } = await admin.halt();
    for (const agent of agents) {
      await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "listening", state: "stopped" });
      await agent.observe("hello", { instance: "polling" });
    }
    await admin.release(id, "billing");
    expect((await admin.ok("GET", "/v1/status")).halts).toMatchObject([{ progress: { confirmed: 2, waiting: 0 } }]);
  });

  test("instances retire by goodbye, by silence without a permit, and by a person's word", async () => {
    const { admin, clock, entries, core } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    await agent.listen("/v1/signal?instance=listening");
    for (const instance of ["polite", "dead"]) await agent.observe("hello", { instance });
    await agent.decide("refund", { instance: "holding" });
    await agent.ok("POST", "/v1/instances/polite/goodbye");
    const { id } = await admin.halt();
    const listed = async () => Object.keys(states(await admin.ok("GET", `/v1/halts/${id}`)));
    expect(await listed()).toEqual(["dead", "holding", "listening"]);

    clock.offsetMs += 5 * MINUTE_MS + 1000;
    await expect.poll(listed).toEqual(["holding", "listening"]);
    const openAlerts = () => core.db.alert.count({ where: { kind: "instance_not_stopped", resolvedAt: null } });
    await expect.poll(openAlerts).toBe(1);
    await admin.ok("POST", "/v1/agents/billing/instances/holding/retire", { reason: "The pod is gone" });
    await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "listening", state: "stopped" });
    expect(await listed()).toEqual(["listening"]);
    await expect.poll(openAlerts).toBe(0);
    expect((await entries("instance.retired")).map(({ leaf }) => [leaf.instance, leaf.actor])).toEqual([
      ["polite", "agent:billing"],
      ["dead", "system:scheduler"],
      ["holding", "person:admin"],
    ]);
    await agent.observe("I live", { instance: "dead" });
    expect(await listed()).toEqual(["dead", "listening"]);
  });
});
