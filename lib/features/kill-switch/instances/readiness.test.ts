import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { askMayRun } from "@/lib/features/kill-switch/may-run";
import { beginWork } from "@/lib/features/kill-switch/work-in-core";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { readinessOf } from "./readiness";
import { PROBE_ANSWER_MS } from "./store";

const probesOn = (stream) => stream.events.filter(({ event }) => event === "probe").map(({ data }) => data.id);

describe.each(DIALECTS)("readiness on %s", (dialect) => {
  test("counts only instances that answer their probes, and lets go of a stream that never does", async () => {
    const { admin, core, clock } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    const [alive, frozen] = [
      await agent.listen("/v1/signal?instance=alive"),
      await agent.listen("/v1/signal?instance=frozen"),
    ];
    await agent.observe("hello", { instance: "polling" });
    await agent.observe("hello");
    const answer = async (instance: string, stream, count: number) => {
      await expect.poll(() => probesOn(stream).length).toBeGreaterThanOrEqual(count);
      await agent.ok("POST", `/v1/probes/${probesOn(stream).at(-1)}/ack`, { instance });
    };
    const readiness = () => readinessOf(core.db, core.now());
    expect(await readiness()).toMatchObject({ total: 3, ready: 0, unnamedAgents: ["billing"] });
    await answer("alive", alive, 1);
    await answer("frozen", frozen, 1);
    expect(await readiness()).toMatchObject({ ready: 2, unready: [{ instance: "polling", standing: "no_stream" }] });
    expect((await agent.request("POST", "/v1/probes/probe_1_x/ack", { instance: "polling" })).status).toBe(404);
    expect((await admin.request("POST", "/v1/agents/billing/instances/alive/retire", { reason: "x" })).status).toBe(
      409,
    );

    await admin.ok("POST", "/v1/probes");
    await answer("alive", alive, 2);
    clock.offsetMs += PROBE_ANSWER_MS;
    await expect.poll(readiness).toMatchObject({
      ready: 1,
      unready: [{ instance: "polling" }, { instance: "frozen", standing: "probe_unanswered" }],
    });
    // Nothing vouches for the streams of a core that died.
    expect(await readinessOf(core.db, core.now() + MINUTE_MS)).toMatchObject({ ready: 0 });

    clock.offsetMs += 5 * MINUTE_MS;
    await admin.ok("POST", "/v1/probes");
    await expect.poll(() => frozen.closed).toBe(true);
    await expect.poll(readiness).toMatchObject({ total: 1, ready: 1 });
    alive.close();
    await expect.poll(readiness).toMatchObject({ ready: 0 });
  });
});

test("work inside the core is stopped only when it has ended, and a client that only asks is blocked", async () => {
  const { admin, core } = await testServer();
  const caller = (await authenticateSecret(core, (await admin.addAgent("billing")).key)) as AgentCaller;
  const work = beginWork(core, caller, { label: "proxy", run: "chat" });
  expect(await askMayRun(core, caller, { instance: "flag" })).toBeUndefined();
  await expect.poll(() => readinessOf(core.db, core.now())).toMatchObject({ total: 2, ready: 1 });
  const { id } = await admin.halt();
  await expect.poll(() => work.signal.reason).toMatchObject({ id });
  expect(await askMayRun(core, caller, { instance: "flag" })).toMatchObject({ halt: id });
  const instances = async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances;
  await expect.poll(instances).toMatchObject([{ state: "blocked" }, { instance: work.instance, confirmed: false }]);
  work.end();
  await expect.poll(instances).toMatchObject([{ state: "blocked" }, { state: "stopped" }]);
});

test("an instance that a new tag brings under a halt is on its receipt", async () => {
  const { admin } = await testServer();
  await admin.addAgent("billing", undefined, ["money"]);
  await (await admin.addAgent("support")).observe("hello", { instance: "one" });
  const { id } = await admin.halt({ kind: "tag", tag: "money" });
  await admin.ok("PUT", "/v1/agents/support/tags", { tags: ["money"] });
  expect((await admin.ok("GET", `/v1/halts/${id}`)).instances).toMatchObject([{ agent: "support", state: "silent" }]);
});
