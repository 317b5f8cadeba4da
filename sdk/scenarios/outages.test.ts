import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { testServer } from "@/lib/testing/server";
import { scenarios } from "./harness";

const scenario = scenarios();
const UNREACHABLE = { name: "UnreachableError", reason: "supervisor_unreachable" };

scenario(
  "a half-open connection ends the lease, and afterwards the act and a missed halt are caught up",
  { policy: { leaseMs: 2500 } },
  async ({ program, relay, halt, shows, openPermits }) => {
    const [run, other] = [await program.run({ id: "task" }), await program.run()];
    const call = run.call("refund", { waits: "obeys" });
    await program.started("refund");
    relay.frozen = true;
    const { id } = await halt("task");
    await expect(call).rejects.toMatchObject({ ...UNREACHABLE, message: "Nothing was heard from Checksix for 2.5 s." });
    await shows(id, { state: "silent", openPermits: 1 });
    expect(await other.stopped()).toBe(true);
    const resumed = other.resumed();
    relay.frozen = false;
    relay.reset();
    await shows(id, { state: "stopped", openPermits: 0 });
    expect(await openPermits()).toBe(0);
    await resumed;
    expect(await other.call("search")).toBe("done");
  },
);

scenario(
  "a restart stops nobody, and a step sent meanwhile is recorded once",
  { ownServer: true },
  async ({ program, stop, store, port }) => {
    const run = await program.run();
    const call = run.call("refund", { waits: "obeys" });
    await program.started("refund");
    await stop();
    const observed = run.observe("meanwhile");
    await sleep(100);
    const again = await testServer({ store, port });
    await observed;
    await program.finish("refund");
    expect(await call).toBe("done");
    expect((await again.entries("step")).map(({ leaf }) => leaf.stage)).toEqual(["decide", "observe", "act"]);
    await expect.poll(async () => (await again.admin.ok("GET", "/v1/status")).readiness).toMatchObject({ ready: 1 });
  },
);

scenario("no tool starts for an agent that never reached Checksix", { unconnected: true }, async (world) => {
  const { program, connect, relay } = world;
  relay.down = true;
  await connect({ patienceMs: 200 });
  await expect((await program.run()).call("refund")).rejects.toMatchObject(UNREACHABLE);
  expect(await program.tool("refund")).toEqual({ calls: 0 });
});

scenario(
  "a watched agent goes on through an outage, and reports the gap afterwards",
  { policy: { mode: "watch" } },
  async ({ program, relay, entries, steps }) => {
    const run = await program.run();
    relay.down = true;
    relay.reset();
    expect(await run.observe("unseen")).toMatchObject({ outcome: "proceed", unrecorded: true });
    expect(await run.call("search")).toBe("done");
    relay.down = false;
    await expect
      .poll(() => entries("instance.gap"))
      .toMatchObject([{ leaf: { instance: "one", facts: { steps: 3, toolCalls: 1 } } }]);
    expect(await steps()).toEqual([]);
    expect((await run.observe("seen")).seq).toBeGreaterThan(0);
  },
);
