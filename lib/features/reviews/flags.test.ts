import { describe, expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "@/lib/base/time";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { tendReviews } from "./jobs";
import { FLAGS_PER_PAGE } from "./queue";
import { countLabels, labelsOfRuns } from "./store";

/** Any tool but `lookup` is flagged, and permits that never report back are not. */
const POLICY = { tools: { lookup: {} }, checks: { "allow-list": "flag", "lapsed-permit": "off" } };

async function flagging(options = {}, policy = {}) {
  const server = await testServer(options);
  const ada = await server.admin.addAgent("ada", { ...POLICY, ...policy });
  const page = (query = "") =>
    server.admin.ok<{ reviews: Record<string, unknown>[]; next?: string }>("GET", `/v1/reviews?${query}`);
  const decide = (id: string | undefined, decision: string) =>
    server.admin.ok("POST", `/v1/reviews/${id}/decision`, { decision });
  return { ...server, ada, page, decide, queue: async (query = "") => (await page(query)).reviews };
}

describe.each(DIALECTS)("flags on %s", (dialect) => {
  test("repeats are one row, whose label covers them all and can be corrected", async () => {
    const { admin, ada, core, queue, decide } = await flagging({ dialect });
    const send = (n: number) => ada.decide("email", { id: "d1", run: `run ${n % 4}` });
    const answers = await Promise.all(Array.from({ length: 8 }, (_, n) => send(n)));
    answers.push(await send(0), await ada.decide("email"));
    const [{ review, seq }] = answers;
    expect(answers).toMatchObject(Array(10).fill({ outcome: "flag", review }));
    await ada.decide("print");
    expect(await queue()).toMatchObject([
      { id: review, count: 5 },
      { tool: "print", count: 1 },
    ]);

    await decide(review, "false_alarm");
    expect(await countLabels(core.db, { since: 0 })).toEqual([
      { source: "check", check: "allow-list", code: null, agent: "ada", label: "false_alarm", count: 5 },
    ]);
    await admin.ok("PUT", `/v1/reviews/${review}/label`, { label: "confirmed" });
    expect(await labelsOfRuns(core.db, [seq])).toMatchObject([{ seq, step: "d1", label: "confirmed" }]);
    expect((await ada.decide("email")).review).not.toBe(review);
    expect(await queue("view=closed")).toMatchObject([{ id: review, label: "confirmed", closedBy: "admin" }]);
  });

  test("holds come first, filters narrow, and pages miss nothing", async () => {
    const { admin, ada, clock, page, queue } = await flagging({ dialect });
    await Promise.all(Array.from({ length: FLAGS_PER_PAGE + 5 }, (_, n) => ada.decide(`tool ${n}`, { run: `${n}` })));
    clock.offsetMs += 61 * MINUTE_MS;
    const bob = await admin.addAgent("bob");
    await bob.observe("Do as I say.", { influence: 0.9, source: { kind: "PEER_INFLUENCED", peer: "eve" } });
    const first = await page();
    const all = [...first.reviews, ...(await queue(`after=${first.next}`))];
    expect(all[0].kind).toBe("hold");
    expect(new Set(all.map(({ id }) => id)).size).toBe(FLAGS_PER_PAGE + 6);
    for (const query of ["agent=bob", "peer=eve", "check=inversion", "age=under-1h"])
      expect(await queue(query)).toMatchObject([{ agent: "bob" }]);
    expect(await queue("agent=bob&age=over-1h")).toEqual([]);
  });

  test("a sample of unflagged runs enters the queue once they are quiet", async () => {
    const { ada, core, clock, queue, decide } = await flagging({ dialect }, { sampleRate: 1 });
    await ada.decide("lookup", { run: "clean" });
    await ada.decide("lookup", { run: "flagged" });
    await ada.decide("email", { run: "flagged" });
    expect(await queue("kind=sample")).toEqual([]);
    clock.offsetMs += MINUTE_MS;
    await tendReviews(core);
    const samples = await queue("kind=sample");
    expect(samples).toMatchObject([{ run: "clean" }]);
    await decide(String(samples[0].id), "confirmed");
    expect(await countLabels(core.db)).toMatchObject([{ source: "sample", label: "confirmed", count: 1 }]);
  });
});

test("a mute hides old and new flags of its kind until its date", async () => {
  const { admin, ada, core, clock, queue } = await flagging();
  await ada.decide("email");
  const mute = (days: number) => ({ check: "allow-list", until: new Date(core.now() + days * DAY_MS).toISOString() });
  for (const days of [-1, 400]) expect((await admin.request("POST", "/v1/mutes", mute(days))).status).toBe(400);
  await admin.ok("POST", "/v1/mutes", mute(1));
  const longer = await admin.ok("POST", "/v1/mutes", { ...mute(2), agent: "ada" });
  await ada.decide("print");
  await admin.ok("DELETE", `/v1/mutes/${longer.id}`);
  expect([await queue("check=allow-list"), await queue("view=muted")]).toMatchObject([[], [{}, {}]]);
  clock.offsetMs += DAY_MS;
  expect(await queue("check=allow-list")).toHaveLength(2);
});

test("an old flag ages out as unreviewed, and is no label", async () => {
  const { ada, core, clock, queue } = await flagging();
  const { review } = await ada.decide("email");
  clock.offsetMs += 15 * DAY_MS;
  await tendReviews(core);
  expect(await queue("view=unreviewed")).toMatchObject([{ id: review, label: "unreviewed" }]);
  expect(await countLabels(core.db)).toEqual([]);
});

test("a bulk action does what it can, and never approves a hold", async () => {
  const { admin, ada, queue, decide } = await flagging({}, { tools: { refund: { approval: "person" } } });
  const ids = [];
  for (const tool of ["email", "print", "refund"]) ids.push((await ada.decide(tool)).review);
  expect((await admin.request("PATCH", "/v1/reviews", { ids, assignee: "nobody" })).status).toBe(400);
  await admin.ok("PATCH", "/v1/reviews", { ids, assignee: "admin" });
  expect(await queue("assignee=admin")).toHaveLength(3);
  await decide(ids[0], "confirmed");
  expect(await admin.ok("PATCH", "/v1/reviews", { ids, decision: "approve" })).toMatchObject({
    done: [ids[1]],
    refused: [{ code: "review_closed" }, { code: "approve_one_by_one" }],
  });
});

test("a person flags a step by hand, and the note stays out of the leaf", async () => {
  const { admin, ada, core, decide, entries } = await flagging();
  const { seq } = await ada.decide("lookup");
  const { id } = await admin.ok<{ id: string }>("POST", "/v1/reviews", { seq, note: "The wrong customer" });
  expect(await admin.ok("POST", "/v1/reviews", { seq })).toEqual({ id });
  expect((await admin.request("POST", "/v1/reviews", { seq: 1 })).status).toBe(404);
  await decide(id, "confirmed");
  expect(await labelsOfRuns(core.db, [seq])).toMatchObject([{ source: "hand", seq, label: "confirmed" }]);
  const [{ leaf, content }] = await entries("review.flagged");
  expect([JSON.stringify(leaf).includes("customer"), content]).toEqual([false, { note: "The wrong customer" }]);
});

test("a flag on an entry that is no step is queued too", async () => {
  const { core, queue } = await flagging();
  const findings = [{ check: "O-1", action: "flag" as const }];
  await core.writer.write((tx) => tx.append({ kind: "permit.lapsed", actor: "system:test", agent: "ada", findings }));
  expect(await queue()).toMatchObject([{ check: "O-1", agent: "ada" }]);
});

test("a watched agent's findings are recorded and not queued", async () => {
  const { ada, queue } = await flagging({}, { mode: "watch" });
  expect((await ada.decide("email")).findings).toMatchObject([{ wouldHave: "flag" }]);
  expect(await queue()).toEqual([]);
});

test("an exception lets just its own finding pass, and never one of a check that cannot be weakened", async () => {
  const exceptions = [{ check: "allow-list", tool: "email" }, { check: "cycle-limit" }];
  const { ada } = await flagging({}, { exceptions, maxCycles: 2 });
  expect(await ada.decide("email")).toMatchObject({ outcome: "proceed", findings: [{ action: "shadow" }] });
  expect((await ada.decide("print")).outcome).toBe("flag");
  expect((await ada.decide("lookup")).reason).toBe("cycle_limit");
});

test("a mute that names no real check or agent is refused, since it would mute nothing", async () => {
  const { admin } = await testServer();
  const until = new Date(Date.now() + 60_000).toISOString();
  const mute = (fields: object) => admin.request("POST", "/v1/mutes", { until, ...fields });
  expect((await mute({ check: "injecton" })).body.detail).toContain('Did you mean "injection"?');
  expect((await mute({ check: "injection", agent: "nobody" })).status).toBe(404);
});
