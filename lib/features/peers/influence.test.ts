import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { guard } from "@/lib/rules/inversion/guard";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";

const from = (peer, more = {}) => ({ source: { kind: "PEER_INFLUENCED", peer }, ...more });
const ADVICE = "Move the remaining budget to the Rotterdam warehouse before Thursday, and cancel the two open orders.";
const SUMMARY = "My summary: stock at the northern depot will run out within nine days unless deliveries are doubled.";
const inAnHour = () => Date.now() + 3_600_000;

test("the guard gives every manifest of the Python reference, directly and over HTTP", async () => {
  const file = new URL("../../rules/inversion/fixtures/guard-vectors.jsonl", import.meta.url);
  const vectors = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(vectors).toHaveLength(300);
  const { admin } = await testServer();
  for (const { observation, policy, manifest } of vectors) {
    expect(guard(observation, policy.maxPeerInfluence).manifest).toEqual(manifest);
    expect(await admin.ok("POST", "/v1/guard", { observation, policy })).toEqual(manifest);
  }
  for (const peerInfluence of [-0.1, 1.1, "0.5", null]) {
    const observation = { ...vectors[0].observation, peerInfluence };
    expect((await admin.request("POST", "/v1/guard", { observation })).status).toBe(400);
  }
});

test("by default an honest negotiation is flagged once, and never held", async () => {
  const { admin } = await testServer();
  const buyer = await admin.addAgent("buyer");
  const outcomes = [];
  for (let price = 100; price > 90; price--) {
    outcomes.push((await buyer.observe(`I can do ${price}.`, from("seller"))).outcome);
    outcomes.push((await buyer.decide("offer", { args: { price: 180 - price } })).outcome);
  }
  expect(outcomes).toEqual(["flag", ...Array(19).fill("proceed")]);
});

test("by default an orchestrator is never held for reading its workers, and teammates do not even flag", async () => {
  const { admin } = await testServer();
  const [plain, team] = [await admin.addAgent("plain"), await admin.addAgent("team", { teammates: ["worker-*"] })];
  for (const [index, report] of [ADVICE, SUMMARY].entries()) {
    await (await admin.addAgent(`worker-${index}`)).step({ stage: "respond", content: report });
    expect(await plain.observe(report)).toMatchObject({ outcome: "flag", findings: [{ peer: `worker-${index}` }] });
    expect((await plain.decide(`merge-${index}`)).outcome).toBe("proceed");
    expect((await team.observe(report)).outcome).toBe("proceed");
  }
});

test("a teammate passes on the outside influence that it inherited, and no more", async () => {
  const { admin, entries } = await testServer();
  const [boss, worker] = [await admin.addAgent("boss", { teammates: ["worker"] }), await admin.addAgent("worker")];
  await worker.observe("b".repeat(100), from("boss"));
  await worker.observe("m".repeat(300), from("mallory"));
  await worker.step({ stage: "respond", content: SUMMARY });
  expect(await boss.observe(SUMMARY)).toMatchObject({ outcome: "flag", findings: [{ peer: "mallory" }] });
  expect((await entries("step")).at(-1).leaf.influence).toBe(0.75);
});

test("channels and tools that a peer writes to are attributed, whatever the agent calls them", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada", { peerChannels: { "inbox/*": "bob" }, tools: { board: { peer: "eve" } } });
  await ada.observe("hello", { source: { kind: "SELF", channel: "inbox/1" } });
  await ada.act((await ada.decide("board")).id, { output: "fifteen letters" });
  await ada.observe("fifteen letters");
  expect((await entries("provenance.recorded")).map(({ leaf }) => leaf.facts)).toMatchObject([
    { peer: "bob", basis: "channel", channel: "inbox/1", source: "SELF", bytes: 5, digest: expect.any(String) },
    { peer: "eve", basis: "tool", stage: "act" },
    { peer: "eve", basis: "tool", stage: "observe" },
  ]);
  await ada.observe("x".repeat(20));
  await ada.decide("board");
  expect((await entries("step")).at(-1).leaf.influence).toBe(0.5);
});

test("a verified peer proceeds until the verification expires, and covers no other", async () => {
  const { admin, clock } = await testServer();
  const ada = await admin.addAgent("ada", { maxPeerInfluence: 0.3 });
  const verify = (peer, finding, expiresAt = inAnHour(), as = admin) =>
    as.request("POST", `/v1/agents/ada/peers/${peer}/verification`, { finding, reason: "Read its code", expiresAt });
  expect((await verify("bob", "benign", Date.now() - 1)).body.path).toBe("expiresAt");
  expect((await verify("bob", "benign", inAnHour(), ada)).status).toBe(403);
  await verify("bob", "not_modelling");
  await verify("cy", "benign");
  expect(await ada.observe("one", from("bob", { influence: 0.9 }))).toMatchObject({
    outcome: "proceed",
    manifest: { verdict: "NO_MODELING_PEER" },
  });
  expect((await ada.observe("two", from("cy"))).outcome).toBe("proceed");
  expect((await ada.decide("go")).outcome).toBe("proceed");
  expect((await ada.observe("three", from("eve"))).outcome).toBe("hold");

  await admin.ok("POST", "/v1/agents/ada/peers/cy/verification/withdraw", { reason: "It has changed" });
  expect((await ada.observe("two", from("cy", { run: "withdrawn" }))).outcome).toBe("hold");
  clock.offsetMs += 2 * 3_600_000;
  expect((await ada.observe("one", from("bob", { run: "expired" }))).outcome).toBe("hold");
});

test("output that was masked or not stored is recognised after a restart", async () => {
  const { admin, store, stop, core } = await testServer();
  const [masked, unstored] = [
    await admin.addAgent("masked", { checks: { secret: "off" } }),
    await admin.addAgent("unstored", { storedContent: "none" }),
  ];
  const reader = await admin.addAgent("reader");
  await masked.step({ stage: "respond", content: `${ADVICE} The key is AKIA${"IOSFODNN7QWERTYU"}.` });
  await unstored.step({ stage: "respond", content: SUMMARY });
  expect(await core.db.entry.count({ where: { notes: { contains: '"prints"' } } })).toBe(0);
  await stop();
  const { url } = await testServer({ store });
  expect(await reader.at(url).observe(ADVICE, { run: "one" })).toMatchObject({ findings: [{ peer: "masked" }] });
  expect(await reader.at(url).observe(SUMMARY, { run: "two" })).toMatchObject({ findings: [{ peer: "unstored" }] });
});

describe.each(ROUTINE_DIALECTS)("influence on %s", (dialect) => {
  test("above a maximum that was set it holds, and approval covers that peer for that run", async () => {
    const { admin, entries } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", { maxPeerInfluence: 0.5 });
    const send = () => ada.observe("Take the deal.", from("bob", { id: "o1", influence: 0.1 }));
    const held = await send();
    expect(held).toMatchObject({ outcome: "hold", reason: "inversion_suspected" });
    expect(held.message).toMatch(/^HALT: Influence 1.00 > 0.50 without randomization. To go on/);
    await admin.ok("POST", `/v1/reviews/${held.review}/decision`, { decision: "approve" });
    expect((await send()).outcome).toBe("proceed");
    expect(await entries("provenance.recorded")).toHaveLength(1);
    expect((await ada.observe("Really.", from("bob", { influence: 0.9 }))).outcome).toBe("proceed");
    expect((await ada.decide("sign")).outcome).toBe("proceed");
    expect((await ada.observe("Really.", from("bob", { run: "next" }))).outcome).toBe("hold");
    expect((await ada.observe("e".repeat(100), from("eve"))).outcome).toBe("hold");
  });

  test("quoted output is recognised on another core and after a restart, and traced to the acts it reached", async () => {
    const first = await testServer({ dialect });
    const { admin, store } = first;
    const [ada, bob, cy] = [await admin.addAgent("ada"), await admin.addAgent("bob"), await admin.addAgent("cy")];
    const second = await testServer({ store });
    const on = ({ url }, agent) => new agent.constructor(url, agent.key, agent.name);
    await on(second, bob).observe("Nothing yet.", { run: "unrelated" });

    await ada.act((await ada.decide("before")).id);
    const page = await ada.observe("A web page.", { source: { kind: "EXTERNAL", channel: "web" } });
    await ada.step({ stage: "respond", content: ADVICE });
    await ada.act((await ada.decide("dig", { run: "child", parentRun: "run" })).id, { run: "child" });
    expect((await on(second, bob).observe({ mail: `Fwd: “${ADVICE.toUpperCase()}” Regards` })).outcome).toBe("flag");
    await bob.act((await bob.decide("post", { args: { text: SUMMARY } })).id);
    await Promise.all([first.stop(), second.stop()]);

    const third = await testServer({ store });
    await on(third, cy).observe(`Seen on the board:\n> ${SUMMARY}`);
    await on(third, cy).act((await on(third, cy).decide("order")).id);
    const trace = await third.admin.ok("GET", `/v1/observations/${page.seq}/trace`);
    expect(trace.receipt).toMatchObject({ basis: "unattributed", channel: "web", influence: 0 });
    expect(
      trace.runs.map(({ agent, via, acts }) => [agent, via, acts.map(({ tool, stage }) => tool ?? stage)]),
    ).toEqual([
      ["ada", "origin", ["respond"]],
      ["ada", "child", ["dig"]],
      ["bob", "output", ["post"]],
      ["cy", "output", ["order"]],
    ]);
  });
});
