import protobuf from "protobufjs";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS } from "@/lib/base/time";
import { eraseExpired } from "@/lib/features/records/erasure/retention";
import { spawnServer } from "@/lib/testing/processes";
import { startReceiver } from "@/lib/testing/receiver";
import { DIALECTS, type TestServerOptions, testServer } from "@/lib/testing/server";
import { sideDoor } from "@/lib/testing/side-door";
import { soon } from "@/lib/testing/soon";
import { LAGGING_AFTER_MS } from "./feed-lag";

const env = { CHECKSIX_LOG_LEVEL: "silent" };
const upTo = (size: number) => Array.from({ length: size }, (_, index) => index + 1);
const linesOf = ({ text }) => text.trimEnd().split("\n").map(JSON.parse);

async function setUp(options?: TestServerOptions) {
  const [server, receiver] = [await testServer({ env, ...options }), await startReceiver()];
  onTestFinished(receiver.close);
  const { admin } = server;
  return {
    ...server,
    receiver,
    add: (name: string, fields = {}) =>
      admin.ok("POST", "/v1/destinations", { type: "feed", name, url: `${receiver.url}/${name}`, ...fields }),
    at: (name: string) => receiver.requests.filter(({ path }) => path === `/${name}`),
    lags: async () => (await admin.ok("GET", "/v1/destinations")).destinations.map(({ lag }) => lag.entries),
    openAlerts: async () => (await admin.ok("GET", "/v1/alerts?state=open")).alerts,
  };
}

test("a feed loses nothing across kill -9 and its receiver's outage", async () => {
  const { admin, add, receiver, store, stop } = await setUp();
  const ada = await admin.addAgent("ada");
  receiver.answer = () => ({ status: 503 });
  await add("siem");
  await stop();
  const [taken, run] = [[], await sideDoor(store)];
  const skipPause = () => run('UPDATE "Destination" SET "sendAt" = 0');
  async function untilAsked(answer, url) {
    const before = receiver.requests.length;
    receiver.answer = (request) => {
      if (answer.status === 200) taken.push(...linesOf(request));
      return answer;
    };
    await ada.at(url).observe(`Step ${before}`);
    await soon(() => skipPause().then(() => receiver.requests.length)).toBeGreaterThan(before);
  }

  const first = await spawnServer(store.env);
  onTestFinished(() => first.stop("SIGKILL"));
  for (const answer of [{ status: 503 }, { status: 403 }, { status: 200 }, "hang"]) await untilAsked(answer, first.url);
  const { seq: last } = await ada.at(first.url).observe("Answered, and not yet sent");
  await first.stop("SIGKILL");
  expect(taken.map(({ seq }) => seq)).not.toContain(last);

  const second = await testServer({ store, env });
  await untilAsked({ status: 200 }, second.url);
  await soon(() => [...new Set(taken.map(({ seq }) => seq))].slice(0, last + 1)).toEqual(upTo(last + 1));
  expect(taken.filter(({ content, salt }) => content !== null || salt !== null)).toEqual([]);
});

describe.each(DIALECTS)("on %s", (dialect) => {
  test("two cores send a backlog once, in order, in requests that any receiver takes", async () => {
    const { admin, add, at, lags, store, core } = await setUp({ dialect });
    await testServer({ store, env });
    const ada = await admin.addAgent("ada");
    for (const size of [300_000, 300_000, 600_000]) await ada.observe("word ".repeat(size / 5));
    await core.writer.write(async (tx) => {
      for (const _ of upTo(1100)) tx.append({ kind: "probe.requested", actor: "local:test" });
    });
    await add("siem", { withContent: true });
    await soon(lags).toEqual([0]);
    const lines = at("siem").flatMap(linesOf);
    expect(lines.map(({ seq }) => seq)).toEqual(upTo(lines.length));
    expect(lines.at(-1).leaf.kind).toBe("destination.added");
    expect(at("siem").filter((request) => request.bytes.length > 1e6 || linesOf(request).length > 1000)).toEqual([]);
    const steps = lines.filter(({ leaf }) => leaf.kind === "step");
    expect(
      steps.map(({ content, contentLeftOut }) => contentLeftOut ?? JSON.stringify(content).includes("word word")),
    ).toEqual([true, true, "too_large"]);
  });
});

/** The values of one field of a message, read by number, with no schema of ours. */
function fieldOf(message: Uint8Array, number: number) {
  const [reader, values] = [protobuf.Reader.create(message), []];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    const value = (tag & 7) === 2 ? reader.bytes() : (tag & 7) === 1 ? reader.fixed64() : reader.int64();
    if (tag >>> 3 === number) values.push(value);
  }
  return values;
}
const fieldsAt = (message: Uint8Array, ...path: number[]) =>
  path.reduce((messages, number) => messages.flatMap((each) => fieldOf(each, number)), [message]);

test("Splunk and Datadog get their own formats and headers, which are sealed and can be replaced", async () => {
  const { admin, add, at, lags, core, receiver, openAlerts, entries } = await setUp();
  await (await admin.addAgent("ada")).observe("A customer's words");
  const splunk = await add("splunk", { format: "splunk", headers: { Authorization: "Splunk plum-1" } });
  await add("datadog", { format: "otlp", headers: { "DD-API-KEY": "plum-2" } });
  await soon(lags).toEqual([0, 0]);

  const ledger = await entries();
  expect(at("splunk")[0].headers.authorization).toBe("Splunk plum-1");
  expect(at("splunk").flatMap(linesOf)).toMatchObject(
    ledger.map(({ leaf }) => ({ time: leaf.at / 1000, event: { leaf } })),
  );
  expect(at("datadog")[0].headers).toMatchObject({ "dd-api-key": "plum-2", "content-type": "application/x-protobuf" });
  const records = at("datadog").flatMap(({ bytes }) => fieldsAt(bytes, 1, 2, 2));
  expect(records.map((record) => [String(fieldOf(record, 1)), JSON.parse(fieldsAt(record, 5, 1)[0]).leaf])).toEqual(
    ledger.map(({ leaf }) => [`${leaf.at}000000`, leaf]),
  );
  expect(receiver.requests.filter(({ text }) => text.includes("customer"))).toEqual([]);
  expect(JSON.stringify([ledger, await core.db.destination.findMany()])).not.toContain("plum");

  const twoRejected = Uint8Array.of(0x0a, 2, 0x08, 2);
  receiver.answer = () => ({ status: 200, body: twoRejected });
  await admin.ok("PATCH", `/v1/destinations/${splunk.id}`, { headers: { authorization: "Splunk plum-3" } });
  await soon(() => at("splunk").at(-1).headers.authorization).toBe("Splunk plum-3");
  await soon(openAlerts).toMatchObject([{ kind: "feed_gap", summary: expect.stringContaining("rejected 2") }]);

  for (const headers of [{ Host: "other" }, { "a b": "c" }, { a: "plum\r\nb: c" }]) {
    const { status, body } = await admin.request("PATCH", `/v1/destinations/${splunk.id}`, { headers });
    expect([status, JSON.stringify(body).includes("plum")]).toEqual([400, false]);
  }
  await add("hook", { type: "webhook", headers: { "x-token": "plum-4" } }).then(({ id }) =>
    admin.ok("POST", `/v1/destinations/${id}/test`),
  );
  expect(at("hook")[0].headers["x-token"]).toBe("plum-4");
});

test("lag alerts until the feed has caught up, and retention does not pass it unnoticed", async () => {
  const { admin, add, at, lags, core, receiver, clock, openAlerts } = await setUp();
  receiver.answer = () => ({ status: 500 });
  const { id } = await add("siem", { withContent: true, startAfter: "now" });
  const { seq } = await (await admin.addAgent("ada")).observe("Hello");
  expect(await admin.ok("POST", `/v1/destinations/${id}/test`)).toEqual({ delivered: false, result: "HTTP 500" });
  expect(await lags()).toEqual([5]);
  clock.offsetMs += LAGGING_AFTER_MS;
  await soon(openAlerts).toMatchObject([{ kind: "feed_lagging" }]);
  expect((await admin.request("GET", "/metrics")).body).toMatch(/feed_lag_seconds\{feed="siem"\} 3\d\d/);

  await admin.ok("PUT", "/v1/ledger/retention", { days: 1 });
  clock.offsetMs += 2 * DAY_MS;
  await eraseExpired(core);
  receiver.answer = () => ({ status: 200 });
  await admin.ok("POST", `/v1/destinations/${id}/test`);
  await soon(openAlerts).toMatchObject([{ kind: "feed_gap", summary: expect.stringContaining("retention") }]);
  expect(at("siem").flatMap(linesOf)).toContainEqual(
    expect.objectContaining({ seq, content: null, contentLeftOut: "erased" }),
  );
});
