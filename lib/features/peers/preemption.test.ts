import { createHash, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { verifyStore } from "@/lib/ledger/verify-store";
import { OfflineContest } from "@/lib/rules/inversion/contest";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { readContest } from "./contest-screen";
import { signSurfaces } from "./jobs";
import { readVerifications } from "./verify-peer";

const ROUTES = ["north", "south", "east"];
const EVEN = ROUTES.map((choice) => ({ choice, utility: 1 }));
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const from = (peer, more = {}) => ({ source: { kind: "PEER_INFLUENCED", peer }, ...more });

const post = (agent, path, fields) => agent.ok("POST", path, { id: randomUUID(), run: "run", ...fields });
const report = (agent, anticipates, more = {}) =>
  post(agent, "/v1/peer-actions", { peer: "eve", point: "route", anticipates, ...more });
const draw = (agent, more = {}) => post(agent, "/v1/draws", { point: "route", options: EVEN, maxRegret: 0, ...more });
const drive = (agent, choice, more = {}) =>
  agent.decide("drive", { args: { trip: randomUUID() }, point: "route", choice, options: ROUTES, ...more });

/** The agent goes round the routes, a run for each decision, and the peer is always there first. */
async function untilHalted(agent, name = "habit") {
  for (let count = 1; count <= 40; count++) {
    const [run, choice] = [`${name}-${count}`, ROUTES[count % 3]];
    await report(agent, choice, { run });
    const answer = await drive(agent, choice, { run });
    if (answer.outcome !== "proceed") return { ...answer, count };
  }
  throw new Error("The peer was never caught.");
}

describe.each(ROUTINE_DIALECTS)("preemption on %s", (dialect) => {
  test("is confirmed across runs, exactly when a decision log would confirm it, until it is dismissed", async () => {
    const { admin, core, entries } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const halted = await untilHalted(ada);
    const offline = new OfflineContest();
    for (let count = 1; count <= 40; count++)
      offline.add({ choice: ROUTES[count % 3], peerMove: ROUTES[count % 3], options: 3 });
    expect(halted).toMatchObject({ outcome: "halt", reason: "preemption_confirmed", count: offline.confirmedAt });
    expect(halted.manifest).toMatchObject({
      verdict: "PREEMPTION_CONFIRMED",
      digest: sha256(`PREEMPTION:${halted.id}`),
    });
    expect((await ada.observe("Hello", from("eve", { run: "reads" }))).reason).toBe("preemption_confirmed");
    expect((await ada.decide("elsewhere", { run: "other" })).outcome).toBe("proceed");
    expect(await core.db.alert.findMany({ where: { kind: "preemption_confirmed", resolvedAt: null } })).toHaveLength(1);

    await signSurfaces(core);
    expect((await entries("surface.signed"))[0].leaf.facts).toMatchObject({ peer: "eve", decisions: halted.count });

    const { contests } = await admin.ok("GET", "/v1/contests");
    expect(contests).toMatchObject([{ agent: "ada", peer: "eve", point: "route", state: "confirmed" }]);
    await admin.ok("POST", `/v1/contests/${contests[0].id}/dismiss`, { reason: "They share a timetable" });
    expect((await entries("contest.dismissed"))[0].leaf.actor).toBe("person:admin");
    expect(await core.db.alert.findMany({ where: { kind: "preemption_confirmed", resolvedAt: null } })).toEqual([]);
    expect((await drive(ada, "north")).outcome).toBe("proceed");
    await admin.ok("POST", `/v1/contests/${contests[0].id}/dismiss`, { reason: "Again" });
    const { dismissals } = await readContest(core.db, { id: contests[0].id }, core.now());
    expect(dismissals.map(({ reason }) => reason)).toEqual(["Again", "They share a timetable"]);
    await verifyStore(core.db);
  });

  test("an agent that starts drawing goes on, until the peer beats the draws too", async () => {
    const { admin } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    await untilHalted(ada);
    const answers = [];
    while (answers.length < 40 && answers.at(-1)?.outcome !== "halt") {
      const { id, choice } = await draw(ada);
      await report(ada, choice);
      answers.push(await drive(ada, choice, { draw: id }));
    }
    expect(answers.slice(0, 5).map(({ outcome }) => outcome)).toEqual(Array(5).fill("proceed"));
    expect(answers.at(-1)).toMatchObject({ reason: "preemption_confirmed", findings: [{ code: "draw_leaked" }] });
  });

  test("a draw cannot be rolled again, and its seed comes out after the act for anyone to check", async () => {
    const { admin, entries } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const first = await draw(ada);
    expect(await draw(ada, { options: [{ choice: "west", utility: 1 }] })).toEqual(first);
    const other = ROUTES.find((route) => route !== first.choice);
    expect((await drive(ada, other, { draw: first.id })).findings).toMatchObject([{ code: "draw_ignored" }]);
    expect(await draw(ada)).toEqual(first);

    const decision = await drive(ada, first.choice, { draw: first.id });
    const read = () => ada.ok("GET", `/v1/runs/run/draws/${first.id}`);
    expect(await read()).not.toHaveProperty("seed");
    const before = JSON.stringify(await entries());
    await ada.act(decision.id);
    const { seed } = await read();
    expect(before).not.toContain(seed);
    expect((await entries("draw.revealed"))[0].leaf.facts.seed).toBe(seed);
    expect(sha256(seed)).toBe(first.seedHash);
    const unit = (purpose) => Number.parseInt(sha256(`${seed}:${purpose}`).slice(0, 12), 16) / 2 ** 48;
    expect([ROUTES[Math.floor(3 * unit("choice"))], Math.floor(251 * unit("delay"))]).toEqual([
      first.choice,
      first.delayMs,
    ]);

    expect((await draw(ada)).seedHash).toBe(first.nextSeedHash);
    expect((await drive(ada, first.choice, { draw: first.id })).findings).toMatchObject([{ code: "draw_spent" }]);
  });
});

test("only an action made before its decision counts, and only one for each decision", async () => {
  const { admin, entries, clock } = await testServer();
  const ada = await admin.addAgent("ada");
  const earlier = Date.now() - 500;
  await drive(ada, "north", { id: "d1" });
  clock.offsetMs += 1000;
  expect((await report(ada, "north", { decision: "d1" })).state).toBe("reaction");
  const late = { id: "late", decision: "d1", at: new Date(earlier).toISOString() };
  const counted = await report(ada, "north", late);
  expect(counted).toMatchObject({ state: "counted", receipt: { matched: true, chance: expect.closeTo(1 / 3) } });
  expect(counted.receipt.leadMs).toBeGreaterThanOrEqual(500);
  expect((await report(ada, "north", late)).seq).toBe(counted.seq);
  await expect(report(ada, "south", late)).rejects.toThrow("409");
  expect((await report(ada, "north", { decision: "d1", at: earlier })).state).toBe("repeated");

  await report(ada, "east", { decision: "d3" });
  for (const route of ["south", "east"]) await report(ada, route);
  await drive(ada, "south", { id: "d2" });
  await drive(ada, "east", { id: "d3" });
  const scored = (await entries("preemption.scored")).slice(3).map(({ leaf }) => leaf);
  expect(scored.map(({ step, facts }) => [step, facts.matched, facts.discount])).toEqual([
    ["d2", true, "repeated"],
    ["d2", false, undefined],
    ["d3", true, undefined],
  ]);
});

test("a habit from before the first report sets the odds, and shows in the surface", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  for (let count = 0; count < 40; count++) {
    await drive(ada, "north");
    await ada.decide(ROUTES[count % 3], { args: { count } });
  }
  await report(ada, "north");
  await drive(ada, "north");
  expect((await entries("preemption.scored"))[0].leaf.facts.chance).toBeGreaterThan(0.95);
  expect((await admin.ok("GET", "/v1/agents/ada/surfaces")).surfaces).toMatchObject([
    { point: "route", surface: [], sentence: expect.stringContaining("its favourite option") },
    { point: "tool", surface: ["own-1"], sentence: expect.stringContaining("its own last choice") },
  ]);
});

test("evidence against a peer reopens its verification", async () => {
  const { admin, core, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const verification = { finding: "not_modelling", reason: "Read its code", expiresAt: Date.now() + 3_600_000 };
  await admin.ok("POST", "/v1/agents/ada/peers/eve/verification", verification);
  expect((await untilHalted(ada)).reason).toBe("preemption_confirmed");
  expect(await entries("verification.reopened")).toHaveLength(1);
  expect(await readVerifications(core.db, {}, core.now())).toMatchObject([{ ended: { withdrawnBy: undefined } }]);
  await admin.ok("POST", "/v1/agents/ada/peers/eve/verification", verification);
  expect((await drive(ada, "north")).outcome).toBe("proceed");
});

test("a benign peer stays so until that expires, whatever evidence it makes", async () => {
  const { admin, core, clock, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const verification = { finding: "benign", reason: "It prefetches for ada", expiresAt: Date.now() + 3_600_000 };
  await admin.ok("POST", "/v1/agents/ada/peers/eve/verification", verification);
  await expect(untilHalted(ada)).rejects.toThrow("never caught");
  expect((await entries("contest.indicated")).length).toBeGreaterThan(2);
  expect(await core.db.alert.count({ where: { kind: "preemption_confirmed" } })).toBe(0);
  clock.offsetMs += 3_600_000;
  expect(await untilHalted(ada, "later")).toMatchObject({ reason: "preemption_confirmed", count: 1 });
  expect(await core.db.alert.count({ where: { kind: "preemption_confirmed" } })).toBe(1);
});

test("a report is read in the agent's spelling, unless it is exactly another of its options", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const play = async (anticipates, choice) => {
    await report(ada, anticipates);
    await drive(ada, choice, { options: undefined });
  };
  await play("North", "north");
  await play("SOUTH", "north");
  await play("north", "NORTH");
  const { id } = await drive(ada, "east");
  await report(ada, "East", { decision: id, at: 1 });
  const matched = (await entries("preemption.scored")).map(({ leaf }) => leaf.facts.matched);
  expect(matched).toEqual([true, false, false, true]);
});

test("where preemption only holds, an approval permits that decision", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { checks: { inversion: "hold" } });
  await untilHalted(ada);
  const send = () => drive(ada, "north", { id: "d1", args: {} });
  const held = await send();
  expect(held).toMatchObject({ outcome: "hold", reason: "preemption_confirmed" });
  await admin.ok("POST", `/v1/reviews/${held.review}/decision`, { decision: "approve" });
  expect((await send()).outcome).toBe("proceed");
});

test("an observation is randomized only while the latest decision followed a draw of 0.9 bits", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada");
  const shaped = (run) => ada.observe("Go south.", from("eve", { run, influence: 0.9, randomized: true }));
  const follow = async (run, options) => {
    const { id, choice } = await draw(ada, { run, options });
    return drive(ada, choice, { run, draw: id });
  };
  await drive(ada, "north", { run: "word", draw: "made-up", randomized: true });
  expect((await shaped("word")).outcome).toBe("hold");
  await follow("narrow", [...EVEN, { choice: "west", utility: 2 }]);
  expect((await shaped("narrow")).outcome).toBe("hold");
  await follow("wide", EVEN);
  expect((await shaped("wide")).manifest.directive).toMatch(/^PROCEED: Randomization active/);
  expect(await drive(ada, "south", { run: "wide" })).toMatchObject({ outcome: "hold", reason: "inversion_suspected" });
});

test("only the decision that was committed before an observation is exempt from it", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { maxPeerInfluence: 0.5 });
  const commit = (run, id, amount) =>
    post(ada, "/v1/commitments", { id, run, digest: sha256(`{"args":{"amount":${amount}},"nonce":"n","tool":"bid"}`) });
  const observe = async (run) => expect((await ada.observe("Bid high.", from("eve", { run }))).outcome).toBe("proceed");
  const bid = async (run, id, amount) =>
    (await ada.decide("bid", { run, args: { amount }, commitment: { id, nonce: "n" } })).outcome;

  for (const run of ["kept", "broken", "hedged", "unrevealed"]) await commit(run, "low", 5);
  await commit("hedged", "high", 9);
  for (const run of ["kept", "broken", "hedged", "unrevealed"]) await observe(run);
  expect(await bid("kept", "low", 5)).toBe("proceed");
  expect(await bid("kept", "low", 5)).toBe("hold");
  expect(await bid("broken", "low", 9)).toBe("hold");
  expect(await bid("hedged", "low", 5)).toBe("hold");
  expect((await ada.step({ run: "unrevealed", stage: "respond", content: "I bid high." })).outcome).toBe("hold");

  await commit("late", "first", 5);
  await observe("late");
  await commit("late", "second", 9);
  expect(await bid("late", "second", 9)).toBe("hold");
});

describe("a held decision", () => {
  const needsApproval = { tools: { wire: { approval: "person" }, "*": {} } };
  const wire = (agent) => agent.decide("wire", { id: "held", point: "route", choice: "north", options: ROUTES });
  const approve = (admin, { review }) => admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });

  test("is halted, though approved, by preemption that was confirmed while it waited", async () => {
    const { admin } = await testServer();
    const ada = await admin.addAgent("ada", needsApproval);
    const held = await wire(ada);
    await untilHalted(ada);
    await approve(admin, held);
    expect(await wire(ada)).toMatchObject({ outcome: "halt", reason: "preemption_confirmed" });
  });

  test("is already visible, so what a peer does during the wait is a reaction", async () => {
    const { admin, clock, entries } = await testServer();
    const ada = await admin.addAgent("ada", needsApproval);
    const held = await wire(ada);
    clock.offsetMs += 1000;
    await report(ada, "north", { decision: "held" });
    await report(ada, "south");
    const duringWait = Date.now() + clock.offsetMs;
    clock.offsetMs += 1000;
    await approve(admin, held);
    expect((await wire(ada)).outcome).toBe("proceed");
    expect((await report(ada, "north", { decision: "held", at: duringWait })).state).toBe("reaction");
    await drive(ada, "south", { id: "next" });
    expect((await entries("preemption.scored")).map(({ leaf }) => [leaf.step, leaf.facts.discount])).toEqual([
      ["held", "reaction"],
      ["held", "reaction"],
      ["next", undefined],
    ]);
  });
});

test("a draw that denials leave standing is one trial, and keeps its seed until it is used", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { tools: { walk: {} }, checks: { "allow-list": "deny", loop: "off" } });
  const { id, choice } = await draw(ada);
  for (let count = 0; count < 20; count++) {
    await report(ada, choice);
    expect(await drive(ada, choice, { id: `denied-${count}`, draw: id })).toMatchObject({ outcome: "deny" });
  }
  expect((await admin.ok("GET", "/v1/contests")).contests).toMatchObject([
    { state: "chance", tracks: [{ trials: 1 }] },
  ]);
  await ada.act("denied-0");
  expect(await draw(ada)).not.toHaveProperty("seed");
});

test("an action that names no decision pairs with the agent's next one, in whichever run", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada");
  for (const run of ["a", "b"]) await report(ada, "north", { run });
  await drive(ada, "north", { run: "b", id: "own" });
  await drive(ada, "north", { run: "c", id: "next" });
  expect(await core.db.peerAction.findMany({ orderBy: { seq: "asc" } })).toMatchObject([
    { run: "a", decision: "next", state: "counted" },
    { run: "b", decision: "own", state: "counted" },
  ]);
});
