import { describe, expect, onTestFinished, test } from "vitest";
import { TestAgent } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { Checksix } from "@/sdk/typescript/src/index";
import { expireApprovals } from "./close-hold";
import { tendReviews } from "./jobs";
import { MAX_HOLDS_LISTED } from "./queue";

const POLICY = { holdTimeoutMs: 60_000, tools: { refund: { approval: "person" }, lookup: {} } };
const REFUND = { id: "d1", args: { usd: 40 } };

async function heldRefund(options = {}, policy: object = POLICY) {
  const server = await testServer(options);
  const ada = await server.admin.addAgent("ada", policy);
  const send = () => ada.decide("refund", REFUND);
  const held = await send();
  const path = `/v1/reviews/${held.review}`;
  const decide = (decision: string) => server.admin.request("POST", `${path}/decision`, { decision });
  const permits = async () =>
    (await server.entries("step")).filter(({ leaf }) => leaf.step === "d1" && leaf.outcome === "proceed");
  return { ...server, ada, send, held, path, decide, permits };
}

describe.each(ROUTINE_DIALECTS)("holds on %s", (dialect) => {
  test("an approval yields one permit, however many resends race across two cores", async () => {
    const { ada, store, send, held, decide, permits } = await heldRefund({ dialect });
    expect(await send()).toMatchObject({ outcome: "hold", review: held.review, seq: held.seq });
    const second = await testServer({ store });
    await decide("approve");
    const elsewhere = new TestAgent(second.url, ada.key, "ada");
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, n) => (n % 2 ? ada : elsewhere).decide("refund", REFUND)),
    );
    const [permit, ...extra] = await permits();
    expect(extra).toEqual([]);
    expect(new Set(answers.map(({ outcome, seq }) => `${outcome} ${seq}`))).toEqual(
      new Set([`proceed ${permit.leaf.seq}`]),
    );
  });

  test("the clock stands still during a halt, and expiry then denies", async () => {
    const { admin, ada, core, clock, send, path, decide } = await heldRefund({ dialect });
    await admin.addAgent("bob");
    clock.offsetMs += 20_000;
    const halt = await admin.halt();
    clock.offsetMs += 3_600_000;
    await tendReviews(core);
    expect(await ada.ok("GET", path)).toMatchObject({ state: "open", paused: true });
    await admin.release(halt.id, "ada");
    clock.offsetMs += 20_000;
    expect(await ada.ok("GET", path)).toMatchObject({ paused: false, leftMs: expect.closeTo(20_000, -4) });
    clock.offsetMs += 20_000;
    expect((await decide("approve")).status).toBe(409);
    expect(await send()).toMatchObject({ outcome: "deny", message: expect.stringContaining("expired") });
    expect(await ada.ok("GET", path)).toMatchObject({ state: "expired" });
  });

  test("a waiting request wakes when another core decides, and the alert resolves", async () => {
    const { ada, core, store, path } = await heldRefund({ dialect });
    const waiting = ada.ok("GET", `${path}?waitMs=30000`);
    await expect.poll(() => core.db.alert.count({ where: { kind: "hold_waiting", resolvedAt: null } })).toBe(1);
    const second = await testServer({ store });
    await second.admin.ok("POST", `${path}/decision`, { decision: "reject" });
    expect(await waiting).toMatchObject({ state: "rejected" });
    expect(await core.db.alert.count({ where: { kind: "hold_waiting", resolvedAt: null } })).toBe(0);
  });
});

test("an approval covers neither other arguments nor another step", async () => {
  const { ada, held, decide } = await heldRefund();
  await decide("approve");
  const changed = { id: "d1", run: "run", stage: "decide", tool: "refund", args: { usd: 4000 } };
  expect((await ada.request("POST", "/v1/steps", changed)).status).toBe(409);
  const again = await ada.decide("refund", { ...REFUND, id: "d2" });
  expect(again.outcome).toBe("hold");
  expect(again.review).not.toBe(held.review);
});

test("a held run takes no other step until the hold is resolved, but its acts are recorded", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", POLICY);
  await ada.decide("lookup", { id: "early" });
  const { review } = await ada.decide("refund", REFUND);
  expect((await ada.act("early")).outcome).toBe("proceed");
  const later = () => Promise.all([ada.decide("lookup", { id: "d2" }), ada.decide("purge", { id: "d3" })]);
  expect(await later()).toMatchObject(Array(2).fill({ outcome: "hold", review }));
  expect((await ada.decide("lookup", { run: "other" })).outcome).toBe("proceed");
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  // Each is judged on its own merits: the approval was not for them.
  expect((await ada.decide("lookup", { id: "d2" })).outcome).toBe("proceed");
  expect((await ada.decide("purge", { id: "d3" })).outcome).toBe("halt");
  expect(await core.db.run.findFirst({ where: { name: "run" } })).toMatchObject({ cycles: 4, heldBy: null });
});

test("steps that wait behind a hold cannot slip past the cycle limit", async () => {
  const { ada } = await heldRefund({}, { ...POLICY, maxCycles: 2 });
  expect((await ada.decide("lookup")).outcome).toBe("hold");
  expect(await ada.decide("lookup")).toMatchObject({ outcome: "halt", reason: "cycle_limit" });
});

test("a resend under a halt uses nothing up", async () => {
  const { admin, send, decide, permits } = await heldRefund();
  await decide("approve");
  const halt = await admin.halt();
  expect(await send()).toMatchObject({ outcome: "halt", reason: "kill_switch" });
  expect(await permits()).toEqual([]);
  await admin.release(halt.id);
  expect((await send()).outcome).toBe("proceed");
});

test("the budget is checked afresh when an approval is used", async () => {
  const { ada, send, decide } = await heldRefund({}, { ...POLICY, budget: { toolCalls: 1 } });
  await decide("approve");
  expect((await ada.decide("lookup")).outcome).toBe("proceed");
  expect((await send()).reason).toBe("budget_exhausted");
});

test("of two people who decide at once, one wins and the other is told who", async () => {
  const { admin, path, entries } = await heldRefund();
  const people = [await admin.addPerson("kim", "operator"), await admin.addPerson("lee", "operator")];
  const replies = await Promise.all(
    people.map((person, n) => person.request("POST", `${path}/decision`, { decision: n ? "approve" : "reject" })),
  );
  const [decided, ...extra] = await entries("review.decided");
  expect(extra).toEqual([]);
  expect(replies.find(({ status }) => status === 409)?.body.detail).toContain(`by ${decided.leaf.actor.slice(7)}`);
});

test("only its own agent reads a review, and only an operator decides it", async () => {
  const { admin, ada, path } = await heldRefund();
  expect((await (await admin.addAgent("bob")).request("GET", path)).status).toBe(404);
  for (const caller of [ada, await admin.addPerson("val", "viewer")])
    expect((await caller.request("POST", `${path}/decision`, { decision: "approve" })).status).toBe(403);
});

test("a change to watch mode lets a held run go on", async () => {
  const { admin, ada, send, path } = await heldRefund();
  await admin.ok("PUT", "/v1/agents/ada/policy", { ...POLICY, mode: "watch" });
  expect((await ada.decide("lookup")).outcome).toBe("proceed");
  expect(await send()).toMatchObject({ outcome: "proceed", findings: [{ wouldHave: "hold" }] });
  expect(await ada.ok("GET", path)).toMatchObject({ state: "expired" });
});

test("a restore expires an approval that was not seen to be used", async () => {
  const { core, send, decide } = await heldRefund();
  await decide("approve");
  expect(await core.writer.write(expireApprovals)).toBe(1);
  expect((await send()).outcome).toBe("deny");
});

test("the SDK waits through a restart of the server, and tells rejection from expiry", async () => {
  const first = await testServer();
  const { key } = await first.admin.addAgent("ada", POLICY);
  const checksix = new Checksix({ url: first.url, key });
  onTestFinished(() => checksix.close());
  const refund = (id: string) => checksix.run({ id }).call("refund", { usd: 40 }, () => "refunded");
  const results = Promise.allSettled(["approve", "reject", "expire"].map(refund));
  await expect.poll(() => first.core.db.review.count()).toBe(3);
  await first.stop();

  const { admin, core, clock } = await testServer({ store: first.store, port: first.port });
  for (const { id, run } of await core.db.review.findMany({ where: { run: { not: "expire" } } }))
    await admin.ok("POST", `/v1/reviews/${id}/decision`, { decision: run });
  clock.offsetMs += 60_000;
  expect(await results).toMatchObject([
    { value: "refunded" },
    { reason: { name: "DeniedError", review: "rejected" } },
    { reason: { name: "DeniedError", review: "expired" } },
  ]);
});

test("a program that restarts picks its hold up by the same ids", async () => {
  const { url, ada, core, decide } = await heldRefund();
  const restarted = new Checksix({ url, key: ada.key });
  onTestFinished(() => restarted.close());
  const answer = restarted.run({ id: "run" }).decide("refund", REFUND.args, { id: "d1" });
  await decide("approve");
  expect((await answer).outcome).toBe("proceed");
  expect(await core.db.review.count({ where: { kind: "hold" } })).toBe(1);
});

test("the queue lists the holds that are nearest their deadline, and counts the rest", async () => {
  const policy = {
    holdTimeoutMs: 86_400_000,
    tools: { refund: { approval: "person" }, urgent: { approval: "person", holdTimeoutMs: 3_600_000 } },
  };
  const { ada, admin } = await heldRefund({}, policy);
  await Promise.all(Array.from({ length: MAX_HOLDS_LISTED }, (_, n) => ada.decide("refund", { run: `${n}` })));
  const { review } = await ada.decide("urgent", { run: "last" });
  const { reviews, holdsLeftOut } = await admin.ok("GET", "/v1/reviews?kind=hold");
  expect([reviews.length, reviews[0].id, holdsLeftOut]).toEqual([MAX_HOLDS_LISTED, review, 2]);
});
