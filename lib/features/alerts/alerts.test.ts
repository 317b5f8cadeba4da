import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { startHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { openStore } from "@/lib/ledger/store";
import { startReceiver } from "@/lib/testing/receiver";
import { ROUTINE_DIALECTS, type TestServerOptions, testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import type { NewAlert } from "./alert";
import { GIVE_UP_AFTER_MS } from "./deliver";
import { STORM_UPDATE_MS } from "./page";
import { CLAIM_MS } from "./queue";
import { raiseAlert, resolveAlert } from "./raise";
import { MIN_SPIKE_RUNS, SPIKE_WINDOW_MS } from "./spike";

const ROUTING_KEY = "R0123456789ABCDEF0123456789ABCDE";

const hold = (name: string, fields: Partial<NewAlert> = {}): NewAlert => ({
  key: `hold:${name}`,
  kind: "hold_waiting",
  severity: "error",
  summary: `${name} waits`,
  path: `/reviews/${name}`,
  ...fields,
});

async function setUp(options?: TestServerOptions) {
  const [server, receiver] = [
    await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" }, ...options }),
    await startReceiver(),
  ];
  onTestFinished(receiver.close);
  const { admin, core } = server;
  return {
    ...server,
    receiver,
    add: (type: string, name = type, fields = {}) =>
      admin.ok<{ id: string; secret: string }>("POST", "/v1/destinations", {
        type,
        name,
        url: `${receiver.url}/${name}`,
        ...(type === "pagerduty" && { routingKey: ROUTING_KEY }),
        ...fields,
      }),
    raise: (...alerts: NewAlert[]) =>
      core.writer.write(async (tx) => {
        for (const alert of alerts) await raiseAlert(tx, alert);
      }),
    resolve: (...alerts: NewAlert[]) =>
      core.writer.write(async (tx) => {
        for (const { key } of alerts) await resolveAlert(tx, key);
      }),
    log: () => core.db.delivery.findMany({ orderBy: { position: "asc" } }),
    /** Everything raised so far has been routed and sent. */
    async drained() {
      await soon(() => core.db.alert.count({ where: { pending: true } })).toBe(0);
      await soon(() => core.db.delivery.count({ where: { state: "waiting" } })).toBe(0);
    },
    alertsHealth: async () =>
      (await admin.ok<{ parts: { alerts: { state: string } } }>("GET", "/healthz")).parts.alerts.state,
  };
}

describe.each(ROUTINE_DIALECTS)("alerts on %s", (dialect) => {
  test("an alert reaches each type of destination as text, links to its screen and resolves itself", async () => {
    const { add, raise, resolve, drained, receiver, url } = await setUp({ dialect });
    await add("slack");
    await add("pagerduty");
    const { secret } = await add("webhook");
    const alert = hold("r1", { summary: "<!channel> & <http://x|y>\0\ud800" });
    await raise(alert, alert);
    await drained();
    await resolve(alert);
    await drained();

    const [raised, resolved] = receiver.bodiesAt("/slack");
    expect(raised.text).toBe("Hold waiting: &lt;!channel&gt; &amp; &lt;http://x|y&gt; \ufffd");
    expect(raised.blocks).toMatchObject([
      {},
      { text: { type: "plain_text", text: expect.stringContaining("<!channel>") } },
      { elements: [{ text: `error · <${url}/reviews/r1|Open in Checksix>` }] },
    ]);
    expect(resolved.text).toMatch(/^Resolved/);
    const [trigger] = receiver.bodiesAt("/pagerduty");
    expect(receiver.bodiesAt("/pagerduty")).toMatchObject([
      {
        event_action: "trigger",
        routing_key: ROUTING_KEY,
        payload: { severity: "error" },
        client_url: `${url}/reviews/r1`,
      },
      { event_action: "resolve", routing_key: ROUTING_KEY, dedup_key: trigger.dedup_key },
    ]);
    const hooks = receiver.requests.filter(({ path }) => path === "/webhook");
    expect(
      hooks.map(({ text, headers }) => new Webhook(secret).verify(text, headers as Record<string, string>)),
    ).toMatchObject([
      { type: "alert.raised", data: { key: "hold:r1", url: `${url}/reviews/r1` } },
      { type: "alert.resolved", data: { key: "hold:r1" } },
    ]);
  });

  test("two cores send each message once", async () => {
    const { add, raise, resolve, drained, receiver, store, clock } = await setUp({ dialect });
    await testServer({ store, clock });
    const names = ["a", "b", "c", "d"];
    for (const name of names) await add("webhook", name);
    await raise(hold("r1"));
    await resolve(hold("r1"));
    await drained();
    for (const name of names)
      expect(receiver.bodiesAt(`/${name}`).map(({ type }) => type)).toEqual(["alert.raised", "alert.resolved"]);
  });

  test("a spike in halted runs is raised, and resolves when it has passed", async () => {
    const { admin, clock, core } = await setUp({ dialect });
    const ada = await admin.addAgent("ada", { maxCycles: 1 });
    for (let run = 0; run < MIN_SPIKE_RUNS; run++) {
      await ada.decide("search", { run: `r${run}` });
      await ada.decide("lookup", { run: `r${run}` });
    }
    const spikes = () => core.db.alert.findMany({ where: { kind: "halted_runs_spike" } });
    await soon(spikes).toMatchObject([{ summary: expect.stringContaining("halted 10 runs"), agents: '["ada"]' }]);
    clock.offsetMs += SPIKE_WINDOW_MS;
    await soon(spikes).toMatchObject([{ resolvedAt: expect.any(Number) }]);
  });
});

test("a halt made while no core runs is paged when one starts, and its release ends the page", async () => {
  const { add, receiver, stop, store } = await setUp();
  await add("pagerduty");
  await add("slack");
  await stop();
  const local = await openStore(store);
  await startHalt(local, "local:olga", { scope: { kind: "fleet" }, reason: "A bad deploy" });
  await local.close();
  const { admin, core } = await testServer({ store });
  await soon(() => receiver.bodiesAt("/pagerduty")).toMatchObject([
    { payload: { severity: "critical", summary: expect.stringContaining("A bad deploy") } },
  ]);
  await admin.release((await core.db.halt.findFirstOrThrow()).id);
  await soon(() =>
    receiver
      .bodiesAt("/slack")
      .map(({ text }) => String(text).split(":")[0])
      .sort(),
  ).toEqual(["Halt", "Halt released", "Resolved"]);
  await soon(() => receiver.bodiesAt("/pagerduty")).toMatchObject([{}, { event_action: "resolve" }]);
});

test("alerts are routed by tag and severity", async () => {
  const { admin, add, raise, drained, receiver } = await setUp();
  await admin.addAgent("ada", undefined, ["billing"]);
  await admin.addAgent("bob", undefined, ["search"]);
  await add("webhook", "billing", { tags: ["billing"] });
  const { id } = await add("webhook", "grave");
  await admin.ok("PATCH", `/v1/destinations/${id}`, { minSeverity: "critical" });
  await raise(
    hold("ada", { agents: ["ada"], severity: "info" }),
    hold("bob", { agents: ["bob"], severity: "critical" }),
    hold("fleet", { severity: "warning" }),
  );
  await drained();
  const keysAt = (path: string) => receiver.bodiesAt(path).map(({ data }) => (data as NewAlert).key);
  expect(keysAt("/billing").sort()).toEqual(["hold:ada", "hold:fleet"]);
  expect(keysAt("/grave")).toEqual(["hold:bob"]);
});

test.for(ROUTINE_DIALECTS)("a team's destination is told nothing of another team (%s)", async (dialect) => {
  const { admin, add, raise, drained, receiver } = await setUp({ dialect });
  await admin.addAgent("ada", undefined, ["billing"]);
  await admin.addAgent("bob", undefined, ["search"]);
  await add("webhook", "billing", { tags: ["billing"] });
  await add("webhook", "fleet");
  await raise(
    hold("ada", { agents: ["ada"] }),
    hold("both", { kind: "instance_not_stopped", summary: "Neither ada nor bob", agents: ["ada", "bob"] }),
  );
  await admin.halt();
  await drained();
  const toldAt = (path) => receiver.bodiesAt(path).map(({ data }) => data.summary);
  const plain = ["ada waits", "admin halted the fleet: A test"];
  expect(toldAt("/fleet").sort()).toEqual(["Neither ada nor bob", ...plain]);
  expect(toldAt("/billing").sort()).toEqual(["This also concerns another team. Open it to see your part.", ...plain]);
});

test("a storm is one page, which resolves with the last of its alerts", async () => {
  const { admin, add, raise, resolve, drained, receiver, clock } = await setUp();
  await add("pagerduty");
  const storm = Array.from({ length: 250 }, (_, index) => hold(`r${index}`));
  await raise(storm[0]);
  await drained();
  await raise(...storm.slice(1));
  await resolve(...storm.slice(1));
  await drained();
  expect(receiver.requests).toHaveLength(1);
  clock.offsetMs += STORM_UPDATE_MS;
  await soon(() => receiver.requests).toHaveLength(2);
  await resolve(storm[0]);
  await drained();
  const bodies = receiver.bodiesAt("/pagerduty");
  expect(bodies).toMatchObject([{}, { payload: { custom_details: { alerts: 250 } } }, { event_action: "resolve" }]);
  expect(new Set(bodies.map(({ dedup_key }) => dedup_key)).size).toBe(1);

  const listed = new Set();
  for (let before: string | undefined = ""; before !== undefined; ) {
    const page: { alerts: { id: string }[]; next?: string } = await admin.ok(
      "GET",
      `/v1/alerts${before && `?before=${before}`}`,
    );
    for (const { id } of page.alerts) listed.add(id);
    before = page.next;
  }
  expect(listed.size).toBe(250);
});

test("an alert whose cause is rolled back does not exist", async () => {
  const { core } = await setUp();
  const failing = core.writer.write(async (tx) => {
    await raiseAlert(tx, hold("r1"));
    throw new Error("The cause failed");
  });
  await expect(failing).rejects.toThrow("The cause failed");
  expect(await core.db.alert.count()).toBe(0);
});

test("a failing destination is retried in order under one id, and shows in /healthz until it works", async () => {
  const { add, raise, resolve, drained, receiver, clock, log, alertsHealth } = await setUp();
  await add("webhook");
  receiver.answer = () => ({ status: 503, headers: { "retry-after": "600" } });
  await raise(hold("r1"));
  await resolve(hold("r1"));
  for (const attempts of [1, 2, 3]) {
    if (attempts > 1) clock.offsetMs += 10 * MINUTE_MS;
    await soon(async () =>
      (await log()).map((row) => [row.attempts, row.dueAt - (row.attemptedAt ?? row.dueAt) >= 10 * MINUTE_MS]),
    ).toEqual([
      [attempts, true],
      [0, false],
    ]);
  }
  await soon(alertsHealth).toBe("failing");
  receiver.answer = () => ({ status: 204 });
  clock.offsetMs += 10 * MINUTE_MS;
  await drained();
  expect(receiver.bodiesAt("/webhook").map(({ type }) => type)).toEqual([
    ...Array(4).fill("alert.raised"),
    "alert.resolved",
  ]);
  expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
  await soon(alertsHealth).toBe("ok");
});

test("a redirect is not followed, and a destination that stays down is given up on", async () => {
  const { add, raise, receiver, clock, log } = await setUp();
  await add("webhook", "moved");
  await add("slack", "down");
  receiver.answer = ({ path }) =>
    path === "/moved" ? { status: 307, headers: { location: "/elsewhere" } } : { status: 500 };
  await raise(hold("r1"));
  const results = async () =>
    Object.fromEntries((await log()).map((row) => [row.destinationName, `${row.state}: ${row.result}`]));
  await soon(results).toEqual({ moved: "failed: HTTP 307: redirects are not followed", down: "waiting: HTTP 500" });
  clock.offsetMs += GIVE_UP_AFTER_MS;
  await soon(results).toMatchObject({ down: "failed: HTTP 500" });
  expect(receiver.bodiesAt("/elsewhere")).toEqual([]);
});

test("a destination that hangs holds up no other, and another core takes over its delivery", async () => {
  const { add, raise, receiver, store, clock, log } = await setUp();
  await add("webhook", "slow");
  receiver.answer = () => (receiver.requests.length === 0 ? "hang" : { status: 200 });
  await raise(hold("r1"));
  await soon(() => receiver.requests).toHaveLength(1);
  await add("slack");
  await raise(hold("r2", { severity: "critical" }));
  await soon(() => receiver.bodiesAt("/slack")).toHaveLength(1);
  await testServer({ store, clock });
  clock.offsetMs += CLAIM_MS;
  await soon(async () => (await log())[0]).toMatchObject({ state: "delivered", attempts: 2 });
  receiver.close();
});

test("only admins set destinations, and their secrets are nowhere to be read", async () => {
  const { admin, add, receiver, store, drained } = await setUp();
  const oncall = await admin.addPerson("olga", "oncall");
  const slack = { type: "slack", name: "ops", url: `${receiver.url}/services/T0SECRET` };
  expect((await oncall.request("POST", "/v1/destinations", slack)).status).toBe(403);
  const added = [await add("slack", "ops", slack), await add("pagerduty"), await add("webhook")];
  for (const { id } of added) {
    expect((await oncall.request("POST", `/v1/destinations/${id}/test`)).status).toBe(403);
    expect(await admin.ok("POST", `/v1/destinations/${id}/test`)).toEqual({ delivered: true, result: "HTTP 200" });
  }
  await drained();
  expect(receiver.bodiesAt("/pagerduty").map(({ event_action }) => event_action)).toEqual(["trigger", "resolve"]);

  const files = readdirSync(store.dataFolder, { withFileTypes: true }).filter((file) => file.isFile());
  const readable = [
    JSON.stringify([await admin.ok("GET", "/v1/destinations"), await admin.ok("GET", "/v1/deliveries")]),
    ...files.map(({ name }) => readFileSync(join(store.dataFolder, name), "latin1")),
  ].join();
  expect(readable).toContain("destination.added");
  for (const secret of ["T0SECRET", ROUTING_KEY, added[2].secret]) expect(readable.includes(secret)).toBe(false);
});

test("bad destinations are refused by field, and a test says why it failed", async () => {
  const { admin, add, receiver, core } = await setUp();
  const pathOf = async (fields: object) =>
    (await admin.request("POST", "/v1/destinations", { type: "webhook", name: "n", url: receiver.url, ...fields })).body
      .path;
  expect(await pathOf({ url: "not an address" })).toBe("url");
  expect(await pathOf({ url: receiver.url.replace("//", "//user:password@") })).toBe("url");
  expect(await pathOf({ secret: "whsec_short" })).toBe("secret");
  expect(await pathOf({ type: "pagerduty", routingKey: "short" })).toBe("routingKey");
  const { id } = await add("slack", "n");
  expect(await pathOf({})).toBe("name");
  receiver.answer = () => ({ status: 404 });
  expect(await admin.ok("POST", `/v1/destinations/${id}/test`)).toEqual({ delivered: false, result: "HTTP 404" });

  await core.writer.write(({ db }) => db.destination.update({ where: { id }, data: { sealed: "damaged" } }));
  expect((await admin.ok("POST", `/v1/destinations/${id}/test`)).result).toContain("cannot be read");
  await admin.ok("DELETE", `/v1/destinations/${id}`);
  expect(await admin.ok("GET", "/v1/destinations")).toEqual({ destinations: [] });
});

test("the heartbeat stops while the store takes no writes", async () => {
  const { add, receiver, core, clock } = await setUp();
  await add("heartbeat");
  await soon(async () => (await core.db.destination.findFirst())?.deliveredAt).toBeTruthy();
  await core.db.$executeRawUnsafe("PRAGMA query_only = ON");
  clock.offsetMs += MINUTE_MS;
  await soon(() => core.writer.failure).toBeDefined();
  expect(receiver.requests).toHaveLength(1);
  await core.db.$executeRawUnsafe("PRAGMA query_only = OFF");
  await soon(() => receiver.requests).toHaveLength(2);
});

test("a person resolves an alert on the record", async () => {
  const { admin, raise, core, entries } = await setUp();
  await raise(hold("r1"));
  const { id } = await core.db.alert.findFirstOrThrow();
  await admin.ok("POST", `/v1/alerts/${id}/resolve`, { reason: "Looked into" });
  expect(await entries("alert.resolved")).toMatchObject([
    { leaf: { actor: "person:admin" }, content: { reason: "Looked into" } },
  ]);
  expect((await admin.request("POST", `/v1/alerts/${id}/resolve`, { reason: "Again" })).status).toBe(409);
});
