import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/base/time";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { tendReviews } from "./jobs";
import { countLabels } from "./store";

const POLICY = { tools: { refund: { approval: "person" } }, checks: { "allow-list": "flag", "lapsed-permit": "off" } };

async function reviewing(options = {}) {
  const server = await testServer(options);
  const { admin } = server;
  return {
    ...server,
    ada: await admin.addAgent("ada", POLICY),
    person: (name, reach = {}) => admin.addPerson(name, "operator", reach),
    queue: async (query = "") => (await admin.ok("GET", `/v1/reviews?${query}`)).reviews,
    decide: (id, decision) => admin.ok("POST", `/v1/reviews/${id}/decision`, { decision }),
    reopen: (id) => admin.request("POST", `/v1/reviews/${id}/reopen`, {}),
    undo: (...entries) => admin.ok("POST", "/v1/reviews/undo", { entries }),
  };
}

test.each(DIALECTS)("on %s, a reopened flag is no label, and takes its repeats again", async (dialect) => {
  const { ada, core, clock, entries, queue, decide, reopen, undo } = await reviewing({ dialect });
  const { review } = await ada.decide("email");
  const { entry } = await decide(review, "false_alarm");
  expect(await undo(entry)).toMatchObject({ done: [review], refused: [] });
  expect(await entries("review.reopened")).toMatchObject([{ leaf: { facts: { id: review, was: "false_alarm" } } }]);
  expect([await countLabels(core.db), await queue("view=closed")]).toEqual([[], []]);
  expect((await ada.decide("email", { run: "second" })).review).toBe(review);
  expect(await queue()).toMatchObject([{ id: review, count: 2, closedBy: null }]);
  expect((await undo(entry)).refused).toMatchObject([{ code: "review_changed" }]);
  expect((await reopen(review)).body.code).toBe("review_open");

  // One that aged out gets a whole new lifetime. A repeat that came meanwhile keeps its own row.
  clock.offsetMs += 15 * DAY_MS;
  await tendReviews(core);
  const repeat = await ada.decide("email", { run: "third" });
  await reopen(review);
  await tendReviews(core);
  await ada.decide("email", { run: "fourth" });
  expect(await queue()).toMatchObject([
    { id: review, count: 2 },
    { id: repeat.review, count: 2 },
  ]);
});

test("an undo restores labels and assignees, and leaves holds and a colleague's later word alone", async () => {
  const { admin, ada, core, clock, person, queue, reopen, undo } = await reviewing();
  const kim = await person("kim");
  const ids = [];
  for (const tool of ["email", "print", "refund"]) ids.push((await ada.decide(tool)).review);
  const [email, print, hold] = ids;
  await admin.ok("PUT", `/v1/reviews/${email}/assignee`, { assignee: "kim" });
  await undo(...(await admin.ok("PATCH", "/v1/reviews", { ids, assignee: "admin" })).entries);
  expect((await queue()).map(({ assignee }) => assignee)).toEqual([null, "kim", null]);

  const { entries } = await admin.ok("PATCH", "/v1/reviews", { ids, decision: "reject" });
  const corrected = await kim.ok("PUT", `/v1/reviews/${print}/label`, { label: "false_alarm" });
  expect((await kim.request("POST", "/v1/reviews/undo", { entries })).status).toBe(400);
  expect(await undo(...entries)).toMatchObject({
    done: [email],
    refused: [
      { id: print, code: "review_changed" },
      { id: hold, code: "review_is_hold" },
    ],
  });
  expect((await reopen(hold)).body.code).toBe("review_is_hold");
  await kim.ok("POST", "/v1/reviews/undo", { entries: [corrected.entry] });
  expect(await countLabels(core.db)).toMatchObject([{ label: "confirmed", count: 1 }]);

  clock.offsetMs += 15 * DAY_MS;
  await tendReviews(core);
  await undo((await admin.ok("PUT", `/v1/reviews/${email}/label`, { label: "confirmed" })).entry);
  expect(await queue("view=unreviewed")).toMatchObject([{ id: email }]);
});

test("a reopened flag is under the mutes of now, and within its team", async () => {
  const { admin, ada, core, person, queue, decide, reopen } = await reviewing();
  const { review, seq } = await ada.decide("email");
  const byHand = { seq, check: "allow-list" };
  const { id: handFlag } = await admin.ok("POST", "/v1/reviews", byHand);
  for (const id of [review, handFlag]) await decide(id, "confirmed");
  const until = new Date(core.now() + DAY_MS).toISOString();
  const mute = await admin.ok("POST", "/v1/mutes", { check: "allow-list", until });
  for (const id of [review, handFlag]) await reopen(id);
  expect([await queue(), await queue("view=muted")]).toMatchObject([[{ id: handFlag }], [{ id: review }]]);
  expect(await admin.ok("POST", "/v1/reviews", byHand)).toEqual({ id: handFlag });

  await admin.ok("PUT", "/v1/agents/ada/tags", { tags: ["red"] });
  const lee = await person("lee", { tags: ["red"] });
  const { entry } = await lee.ok("POST", `/v1/reviews/${review}/decision`, { decision: "confirmed" });
  await admin.ok("DELETE", `/v1/mutes/${mute.id}`);
  await admin.ok("PUT", "/v1/agents/ada/tags", { tags: ["blue"] });
  expect((await lee.request("POST", "/v1/reviews/undo", { entries: [entry] })).status).toBe(404);
  expect((await lee.request("POST", `/v1/reviews/${review}/reopen`, {})).status).toBe(404);
  await reopen(review);
  expect(await queue("view=muted")).toEqual([]);
});
