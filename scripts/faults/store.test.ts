import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { listenForAppends } from "@/lib/base/db/notifications";
import { DAY_MS } from "@/lib/base/time";
import { verifyStore } from "@/lib/ledger/verify-store";
import { TEST_SECRET } from "@/lib/testing/databases";
import { DIALECTS, scratchStore, testServer } from "@/lib/testing/server";
import { findPostgres, startPostgres } from "../testing/postgres";
import { QUIET, relayTo } from "./support";

const STORE_FAULT = { status: 503, body: { code: "store_unavailable", layer: "store" } };
const decision = (id, args = {}) => ({ id, run: "run", stage: "decide", tool: "pay", args });
const health = async (api) => (await api.request("GET", "/healthz")).status;

/** The refused step gets a clear error, and once the fault ends, service returns with nobody's help. */
async function survives({ admin, core, entries }, begin, end, step = decision("d1")) {
  const ada = await admin.addAgent("ada");
  await ada.observe("Before the fault.");
  await begin();
  expect(await ada.request("POST", "/v1/steps", step)).toMatchObject(STORE_FAULT);
  await end();
  await expect.poll(() => health(ada)).toBe(200);
  await expect.poll(async () => (await ada.request("POST", "/v1/steps", step)).status).toBe(200);
  expect((await entries("step")).map(({ leaf }) => leaf.stage)).toEqual(["observe", "decide"]);
  expect(await core.db.run.findFirst()).toMatchObject({ cycles: 1, toolCalls: 1 });
  await verifyStore(core.db);
}

test("the disk fills", async () => {
  const server = await testServer({ env: QUIET });
  // SQLite then fails exactly as it does on a full disk.
  const limit = (pages) => () => server.core.db.$queryRawUnsafe(`PRAGMA max_page_count = ${pages}`);
  async function makeRoom() {
    await expect(server.core.writer.testWrite()).rejects.toMatchObject({ layer: "store" });
    expect(await health(server.admin)).toBe(503);
    await limit(1e9)();
  }
  await survives(server, limit(1), makeRoom, decision("d1", { note: "a long note ".repeat(20_000) }));
});

test("another process keeps the database locked", async () => {
  const server = await testServer({ env: QUIET });
  const other = new Database(storeFile(server.store.dataFolder));
  onTestFinished(() => other.close());
  const lock = () => server.core.writer.idle().then(() => other.exec("BEGIN IMMEDIATE"));
  await survives(server, lock, async () => {
    expect(await health(server.admin)).toBe(503);
    expect((await server.admin.request("GET", "/livez")).status).toBe(200);
    other.exec("ROLLBACK");
  });
});

test.each([400 * DAY_MS, -400 * DAY_MS])("the clock jumps by %d ms", async (jumpMs) => {
  const { admin, core, clock, entries } = await testServer({ env: QUIET });
  const ada = await admin.addAgent("ada", { tools: { pay: { approval: "person" }, look: { ratePerMinute: 1 } } });
  const signal = await ada.listen("/v1/signal?instance=one");
  await ada.decide("pay", { id: "d1" });
  await ada.decide("look", { run: "other" });
  const halt = await admin.halt({ kind: "run", agent: "ada", run: "other" });

  clock.offsetMs = jumpMs;
  const heard = signal.events.length;
  await expect.poll(() => signal.events.length).toBeGreaterThan(heard);
  expect(await health(admin)).toBe(200);
  expect((await ada.decide("pay", { id: "d1" })).outcome).toMatch(/hold|deny/);
  expect(await ada.observe("Still halted?", { run: "other" })).toMatchObject({ halt: { id: halt.id } });
  // A rate limit's minute must pass in about a minute, wherever the clock now stands.
  await ada.decide("look", { run: "later" });
  clock.offsetMs += 61_000;
  expect(await ada.decide("look", { run: "last" })).toMatchObject({ outcome: "proceed" });
  expect(await entries("halt.released")).toEqual([]);
  await verifyStore(core.db);
});

describe.runIf(DIALECTS.includes("postgresql"))("PostgreSQL", () => {
  async function behindRelay() {
    const store = await scratchStore("postgresql");
    const relay = await relayTo(store.databaseUrl);
    return { relay, server: await testServer({ store, env: { ...QUIET, CHECKSIX_DATABASE_URL: relay.url } }) };
  }

  test.runIf(findPostgres())("crashes and restarts", async () => {
    const postgres = await startPostgres(findPostgres());
    onTestFinished(postgres.remove);
    await survives(
      await testServer({ env: { ...QUIET, CHECKSIX_DATABASE_URL: postgres.url, CHECKSIX_SECRET: TEST_SECRET } }),
      postgres.crash,
      postgres.start,
    );
  });

  test("is lost in the middle of a commit", async () => {
    const { relay, server } = await behindRelay();
    await survives(
      server,
      () => Object.assign(relay.faults, { loseCommit: true }),
      () => {},
    );
  });

  test("goes silent, and the core stops renewing leases", async () => {
    const { relay, server } = await behindRelay();
    const signal = await (await server.admin.addAgent("ada")).listen("/v1/signal?instance=one");
    await expect.poll(() => signal.events.length).toBeGreaterThan(0);
    relay.faults.silent = true;
    await expect.poll(() => server.core.writer.headAgeMs).toBeGreaterThan(2500);
    const heard = signal.events.length;
    await expect.poll(() => server.core.writer.headAgeMs).toBeGreaterThan(5000);
    expect([signal.events.length, await health(server.admin)]).toEqual([heard, 503]);

    // The old connections stay dead, so the core has to give up on them by itself.
    relay.faults.silent = false;
    await expect.poll(() => health(server.admin)).toBe(200);
    await expect.poll(() => signal.events.length > heard || signal.closed).toBe(true);
  });

  test("takes the lock back from a core that froze while holding it", async () => {
    const working = await testServer({ dialect: "postgresql", env: QUIET });
    const frozen = await testServer({ store: working.store, env: QUIET });
    const ada = await working.admin.addAgent("ada");
    let thaw;
    const stuck = frozen.core.writer.write((tx) => {
      tx.append({ kind: "test.frozen", actor: "system:test" });
      return new Promise((resolve) => {
        thaw = resolve;
      });
    });
    await expect.poll(() => thaw).toBeDefined();
    await expect.poll(async () => (await ada.request("POST", "/v1/steps", decision("d1"))).status).toBe(200);
    thaw();
    await expect(stuck).rejects.toMatchObject({ code: "store_unavailable" });
    expect((await ada.at(frozen.url).observe("Back again.")).outcome).toBe("proceed");
    expect(await working.entries("test.frozen")).toEqual([]);
    await verifyStore(working.core.db);
  });

  test("takes the lock back from a core that was cut off halfway through sending a commit", async () => {
    const { relay, server } = await behindRelay();
    const working = await testServer({ store: server.store, env: QUIET });
    const ada = await server.admin.addAgent("ada");
    relay.faults.cutAt = "half sent";
    const cutOff = ada.request("POST", "/v1/steps", {
      id: "o1",
      run: "r1",
      stage: "observe",
      content: "Only half sent.",
    });
    await expect.poll(() => relay.faults.silent).toBe(true);
    await expect
      .poll(async () => (await ada.at(working.url).request("POST", "/v1/steps", decision("d1"))).status)
      .toBe(200);
    relay.dropAll();
    expect([(await cutOff).status, (await working.entries("step")).length]).toEqual([503, 1]);
  });

  test("tells another core of a halt without waiting for its poll", async () => {
    const first = await testServer({ dialect: "postgresql" });
    const second = await testServer({ store: first.store });
    const ada = await first.admin.addAgent("ada");
    const signal = await ada.at(second.url).listen("/v1/signal?instance=one");
    const [ending, heard] = [new AbortController(), []];
    onTestFinished(() => ending.abort());
    listenForAppends(first.store.databaseUrl, () => heard.push(true), ending.signal);
    await expect.poll(() => first.admin.halt().then(() => heard.length)).toBeGreaterThan(0);
    await expect
      .poll(() => signal.events.findLast(({ event }) => event === "state")?.data.halts.length)
      .toBeGreaterThan(0);
  });
});
