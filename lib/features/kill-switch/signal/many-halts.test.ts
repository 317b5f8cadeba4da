import { once } from "node:events";
import { createServer, get } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { EventStream, eventFrame } from "@/lib/base/event-stream";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { watchStragglers } from "@/lib/features/kill-switch/halts/watch-stragglers";
import { beginWorkBeside } from "@/lib/features/kill-switch/work-in-core";
import { countRowsRead } from "@/lib/testing/reads";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { Checksix } from "@/sdk/typescript/src/index";
import { MAX_EARLIER_HALTS } from "./own-halts";
import { signalHub } from "./signal-hub";
import { MAX_STATE_BYTES, MAX_TOLD_TO_ALL } from "./signal-state";

const MANY = 60;

async function haltRuns(core, agent, count, { instance = "gone", prefix = "r", reason = "A test" } = {}) {
  const runs = Array.from({ length: count }, (_, n) => `${prefix}${n}`);
  const steps = runs.map((run) => ({ id: "1", run, instance, stage: "observe", content: "Hello." }));
  await agent.ok("POST", "/v1/steps", { steps });
  return core.writer.write(async (tx) => {
    const ids = [];
    for (const run of runs)
      ids.push((await appendHalt(tx, "local:test", { scope: { kind: "run", agent: agent.name, run }, reason })).id);
    return ids;
  });
}

const toldTo = (stream) => stream.events.findLast(({ event }) => event === "state")?.data.halts.map(({ id }) => id);

test("a new instance is told of few halts, and hears the fleet's first", async () => {
  const { core, admin, url } = await testServer();
  const ada = await admin.addAgent("ada");
  const ids = await haltRuns(core, ada, MANY);
  const stream = await ada.listen("/v1/signal?instance=new");
  await expect.poll(() => toldTo(stream)).toEqual(ids.slice(-MAX_TOLD_TO_ALL));

  expect(await admin.ok("GET", "/v1/status?limit=2")).toMatchObject({
    halts: [{ id: ids.at(-1) }, { id: ids.at(-2) }],
    inForce: { real: MANY, drills: 0 },
  });

  const requests = vi.spyOn(core.writer, "writeGrouped");
  const client = new Checksix({ url, key: ada.key, instance: "sdk" });
  onTestFinished(() => client.close());
  await client.ready();
  const fleet = await admin.halt();
  await expect.poll(() => toldTo(stream)).toEqual([fleet.id, ...ids.slice(-MAX_TOLD_TO_ALL)]);
  await expect
    .poll(async () => (await admin.ok("GET", `/v1/halts/${fleet.id}`)).instances)
    .toContainEqual(expect.objectContaining({ instance: "sdk", state: "stopped" }));
  // With the fleet's halt and the probe.
  expect(requests.mock.calls.filter(([lane]) => lane.endsWith("acks")).length).toBeLessThan(MAX_TOLD_TO_ALL + 4);

  // One that is not listed still refuses its run, and is listed from then on, so that the run is not resumed.
  await admin.release(fleet.id);
  expect(await ada.observe("Again.", { run: "r0", instance: "new" })).toMatchObject({ halt: { id: ids[0] } });
  await expect.poll(() => toldTo(stream)).toEqual([ids[0], ...ids.slice(-MAX_TOLD_TO_ALL)]);
  await admin.release(ids[0]);
  await expect.poll(() => toldTo(stream)).toEqual(ids.slice(-MAX_TOLD_TO_ALL));
});

test("the core's work beside an SDK is cut by its run's halt, however many newer ones come with it", async () => {
  const { core, admin } = await testServer();
  const ada = await admin.addAgent("ada");
  const caller = await authenticateSecret(core, ada.key);
  const [halted, spared] = ["r0", "other"].map((run) => beginWorkBeside(core, caller, run));
  const [id] = await haltRuns(core, ada, MANY);
  await expect.poll(() => halted.signal.reason).toMatchObject({ id, reason: "A test" });
  expect(spared.signal.aborted).toBe(false);
});

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("a halt, a release, a goodbye, a hold and the watch read no more rows among many halts than among few", async () => {
    const { core, admin, clock } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", { tools: { pay: { approval: "person" } } });
    async function rowsRead(prefix, count) {
      await haltRuns(core, ada, count, { prefix });
      clock.offsetMs += 11_000;
      await watchStragglers(core);
      await core.service(signalHub).reload();
      const [run, instance] = [`${prefix}-own`, prefix];
      const { review } = await ada.decide("pay", { run, instance });
      // The charts would catch up meanwhile.
      await expect.poll(() => core.rolledUpTo).toBe(core.writer.size);
      return countRowsRead(async () => {
        const { id } = await admin.halt({ kind: "run", agent: "ada", run });
        await ada.observe("Refused.", { run, instance });
        expect(await ada.ok("GET", `/v1/reviews/${review}`)).toMatchObject({ state: "open" });
        await ada.ok("POST", `/v1/instances/${instance}/goodbye`, {});
        await admin.release(id);
        await watchStragglers(core);
        await core.service(signalHub).reload();
      });
    }
    const [few, many] = [await rowsRead("few", 2), await rowsRead("many", MANY)];
    // Jobs read a few rows meanwhile.
    expect(many).toBeLessThan(few + MANY - 10);
    expect((await core.writer.view(haltsView)).all).toEqual((await haltsView.load(core.db)).all);
    expect(await core.db.alert.count({ where: { kind: "instance_not_stopped" } })).toBe(MANY + 2);
  });
});

test("an instance that was away is told of all its own halts in turn, and one that was there keeps them all", async () => {
  const { core, admin } = await testServer();
  const ada = await admin.addAgent("ada");
  const present = await ada.listen("/v1/signal?instance=present");
  const kept = await haltRuns(core, ada, MAX_EARLIER_HALTS + 4, { instance: "present", prefix: "p" });
  const missed = await haltRuns(core, ada, MAX_EARLIER_HALTS + 4, { instance: "away" });
  await expect.poll(() => toldTo(present)).toEqual([...kept, ...missed.slice(-MAX_TOLD_TO_ALL)]);
  const away = await ada.listen("/v1/signal?instance=away");
  await expect.poll(() => toldTo(away)).toEqual(missed.slice(-MAX_EARLIER_HALTS));

  const stop = (instance) => (id) => ada.ok("POST", `/v1/halts/${id}/ack`, { instance, state: "stopped" });
  await Promise.all([...toldTo(away).map(stop("away")), ...kept.map(stop("present"))]);
  await expect.poll(() => toldTo(away), { timeout: 10_000 }).toEqual(missed);
  expect(toldTo(present)).toEqual([...kept, ...missed.slice(-MAX_TOLD_TO_ALL)]);
});

test("long reasons and stacked halts do not swell a state, and the fleet's halt is in it", async () => {
  const { core, admin } = await testServer();
  const ada = await admin.addAgent("ada");
  const stream = await ada.listen("/v1/signal?instance=one");
  await haltRuns(core, ada, MANY, { instance: "one", reason: "€".repeat(2000) });
  const fleet = await admin.halt();
  const ofAgent = { scope: { kind: "agent", agent: "ada" }, reason: "Again" };
  const last = await core.writer.write(async (tx) => {
    for (let n = 0; n < MAX_TOLD_TO_ALL; n++) await appendHalt(tx, "local:test", ofAgent);
    return appendHalt(tx, "local:test", ofAgent);
  });
  await expect.poll(() => toldTo(stream)).toContain(last.id);
  expect(toldTo(stream)[0]).toBe(fleet.id);
  const sizes = stream.events.map(({ data }) => Buffer.byteLength(JSON.stringify(data)));
  expect(Math.max(...sizes)).toBeLessThan(MAX_STATE_BYTES + 16 * 1024);
  expect(stream.closed).toBe(false);
});

test("a client that is behind gets only the latest state, ahead of the heartbeat, and is not cut off", async () => {
  const server = createServer((_request, response) => {
    const stream = new EventStream(response);
    stream.sendLatest(0, eventFrame("state", "x".repeat(2_000_000)));
    for (let n = 1; n <= 100; n++) {
      stream.sendLatest(2, eventFrame("heartbeat", n));
      stream.sendLatest(0, eventFrame("state", n));
    }
    response.once("drain", () => stream.close());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const [response] = await once(get({ host: "127.0.0.1", port: server.address().port, agent: false }), "response");
  expect((await text(response)).replace(/x+/, "x")).toBe(
    eventFrame("state", "x") + eventFrame("state", 100) + eventFrame("heartbeat", 100),
  );
});
