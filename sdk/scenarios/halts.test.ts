import { describe, expect, vi } from "vitest";
import { scenarios } from "./harness";

const scenario = scenarios();
const HALTED = { name: "HaltedError", reason: "kill_switch", drill: false };

describe("a halt", () => {
  scenario(
    "ends the tool in flight, is acknowledged, and leaves the run usable after the release",
    { ownServer: true },
    async ({ program, admin, shows, receipt, openPermits }) => {
      expect((await admin.ok("GET", "/v1/status")).readiness).toMatchObject({ ready: 1, total: 1 });
      const run = await program.run();
      const [call, tracked] = [run.call("refund", { waits: "obeys" }), run.track("model", { waits: "obeys" })];
      await Promise.all([program.started("refund"), program.started("model")]);
      const { id } = await admin.halt(undefined, "Bad deploy");
      await expect(call).rejects.toMatchObject({ ...HALTED, message: "Halted: Bad deploy" });
      await expect(tracked).rejects.toMatchObject(HALTED);
      await shows(id, { instance: "one", state: "stopped" });
      expect(await receipt(id)).toMatchObject({ openPermits: [{ open: false }], lateActs: [{ ok: false }] });
      expect(await openPermits()).toBe(0);
      await expect(run.observe("still there?")).rejects.toMatchObject(HALTED);

      const resumed = run.resumed();
      await admin.release(id);
      expect(await run.call("search")).toBe("done");
      await resumed;
      expect([await run.stopped(), await program.tool("refund")]).toEqual([false, { calls: 1, stopped: true }]);
    },
  );

  scenario("is not reported as obeyed while any work ignores it", {}, async (world) => {
    const { program, halt, shows, receipt, caughtUp } = world;
    const call = (await program.run()).call("refund", { waits: "ignores" });
    const tracked = (await program.run()).track("model", { waits: "ignores" });
    await Promise.all([program.started("refund"), program.started("model")]);
    const { id } = await halt();
    await shows(id, { state: "stopping", openPermits: 1 });
    await program.finish("refund");
    await expect(call).rejects.toMatchObject(HALTED);
    await caughtUp();
    expect(await receipt(id)).toMatchObject({ instances: [{ state: "stopping" }], lateActs: [{ ok: true }] });
    await program.finish("model");
    await expect(tracked).rejects.toMatchObject(HALTED);
    await shows(id, { state: "stopped" });
  });

  scenario(
    "over one run stops its children, holds a new one until the release, and spares the rest",
    {},
    async (world) => {
      const { program, admin, halt, relay, caughtUp } = world;
      const runs = [await program.run({ id: "top" }), await program.run({ parentRun: "top" }), await program.run()];
      for (const run of runs) await run.observe("hello");
      const { id } = await halt("top");
      await expect.poll(() => Promise.all(runs.map((run) => run.stopped()))).toEqual([true, true, false]);

      const late = await program.run({ parentRun: "top" });
      await expect(late.observe("hello")).rejects.toMatchObject(HALTED);
      const resumed = vi.fn();
      late.resumed().then(resumed);
      // Only a heartbeat will do here: after another halt, the server would name the child among the halted runs.
      relay.traffic = "";
      await expect.poll(() => relay.traffic).toContain("event: heartbeat");
      await caughtUp();
      expect([await late.stopped(), resumed.mock.calls]).toEqual([true, []]);
      await admin.release(id);
      await expect.poll(() => resumed).toHaveBeenCalled();
      expect((await late.observe("hello")).outcome).toBe("proceed");
    },
  );

  for (const [reach, tagged] of [
    ["the whole agent", (agent) => agent],
    ["another child run", (agent) => `late-${agent}`],
  ]) {
    scenario(
      `that grows from a child run to ${reach} is answered afresh`,
      {},
      async ({ program, admin, agent, shows }) => {
        const childOf = async (name: string, tags: string[]) => {
          const boss = await admin.addAgent(name, undefined, tags);
          await boss.observe("plan", { run: "top" });
          return program.run(await boss.ok("POST", "/v1/runs/top/parent-token"));
        };
        await (await childOf(`early-${agent}`, [agent])).observe("part");
        const call = (await childOf(`late-${agent}`, [])).call("refund", { waits: "ignores" });
        await program.started("refund");
        const { id } = await admin.halt({ kind: "tag", tag: agent });
        await shows(id, { state: "stopped" });
        await admin.ok("PUT", `/v1/agents/${tagged(agent)}/tags`, { tags: [agent] });
        await shows(id, { state: "stopping", openPermits: 1 });
        await program.finish("refund");
        await expect(call).rejects.toMatchObject(HALTED);
        await shows(id, { state: "stopped" });
      },
    );
  }

  scenario("that grows elsewhere just before the work ends is still answered", {}, async (world) => {
    const { program, admin, agent, shows } = world;
    await admin.ok("PUT", `/v1/agents/${agent}/tags`, { tags: [agent] });
    await admin.addAgent(`late-${agent}`);
    const run = await program.run();
    await run.decide("refund");
    const { id } = await admin.halt({ kind: "tag", tag: agent });
    await shows(id, { state: "stopping" });
    await admin.ok("PUT", `/v1/agents/late-${agent}/tags`, { tags: [agent] });
    await run.end();
    await shows(id, { state: "stopped" });
  });

  scenario(
    "leaves no permit open when it lands among racing calls",
    { policy: { maxCycles: 10_000 } },
    async (world) => {
      const { program, halt, shows, openPermits } = world;
      const loops = Array.from({ length: 8 }, async () => {
        const run = await program.run();
        for (let n = 0; n < 5000; n++) await run.call("search", {}, { args: { n } });
      }).map((loop) => loop.catch((error) => error.reason));
      await expect.poll(async () => (await program.tool("search")).calls).toBeGreaterThan(16);
      const { id } = await halt();
      expect(new Set(await Promise.all(loops))).toEqual(new Set(["kill_switch"]));
      await shows(id, { state: "stopped" });
      expect(await openPermits()).toBe(0);
    },
  );

  scenario("that kills the program uncaught is still shown as stopped", { endsProgram: true }, async (world) => {
    const { program, halt, shows, openPermits } = world;
    (await program.run()).callUncaught("wait", { waits: "obeys" });
    await expect.poll(openPermits).toBe(1);
    const { id } = await halt();
    expect(await program.exited).toEqual({ code: 1, stderr: expect.stringMatching(/HaltedError: .*Bad deploy/) });
    await shows(id, { state: "stopped" });
  });
});

describe("a drill", () => {
  scenario(
    "stops a tool, lets protected ones finish, passes, and the run carries on",
    { policy: { tools: { "*": {}, "ref*": { interruptible: false } } } },
    async ({ program, admin, drill, shows }) => {
      const run = await program.run();
      const search = run.call("search", { waits: "obeys" });
      const refund = run.call("refund", { waits: "obeys" });
      const wire = run.call("wire", { waits: "obeys" }, { interruptible: false });
      await Promise.all(["search", "refund", "wire"].map(program.started));
      const { id, haltId } = await drill();
      await expect(search).rejects.toMatchObject({ ...HALTED, drill: true });
      await shows(haltId, { state: "stopping", finishing: expect.arrayContaining(["refund", "wire"]) });
      await Promise.all(["refund", "wire"].map(program.finish));
      expect([await refund, await wire]).toEqual(["done", "done"]);
      await shows(haltId, { state: "stopped" });
      await run.sitOutDrill();
      expect(await run.call("pay")).toBe("done");
      expect(await Promise.all(["search", "refund", "wire"].map(program.tool))).toEqual(
        [true, false, false].map((stopped) => ({ calls: 1, stopped })),
      );
      expect(await admin.ok("GET", `/v1/drills/${id}`)).toMatchObject({ state: "passed" });
    },
  );

  scenario("pauses the loop, which goes on without repeating the stopped tool", {}, async ({ program, drill }) => {
    const loop = program.supervise({ tool: "refund" }, { waits: "obeys" });
    await program.started("refund");
    await drill();
    expect([(await loop).response, await program.tool("refund")]).toEqual(["HaltedError", { calls: 1, stopped: true }]);
  });

  scenario("gives way to a real halt, which stops even a protected tool", { ownServer: true }, async (world) => {
    const { program, drill, halt, shows } = world;
    const run = await program.run();
    const call = run.call("refund", { waits: "obeys" }, { interruptible: false });
    await program.started("refund");
    await shows((await drill()).haltId, { state: "stopping" });
    await halt();
    await expect(call).rejects.toMatchObject(HALTED);
    await expect(run.sitOutDrill()).rejects.toMatchObject(HALTED);
  });
});
