import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson, readJson } from "@/lib/base/json";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { fieldsOf } from "./held-fields";
import { MAX_LISTED_ARGS_LENGTH } from "./held-steps.worker";
import { tendReviews } from "./jobs";

const TO = "mallory@example.org";
const ARGS = { body: "All is well. ".repeat(300), to: TO };

async function heldMail(storedContent: string, approval: unknown = "person", options = {}) {
  const server = await testServer(options);
  const { admin, core } = server;
  const ada = await admin.addAgent("ada", { storedContent, holdTimeoutMs: 60_000, tools: { mail: { approval } } });
  const send = () => ada.decide("mail", { id: "d1", args: ARGS });
  const path = `/v1/reviews/${(await send()).review}`;
  const decide = (decision: string) => admin.request("POST", `${path}/decision`, { decision });
  const erase = () => admin.ok("POST", "/v1/agents/ada/runs/run/erase", { reason: "Asked for" });
  /** Leaves the hold as a version that kept no steps would have. */
  const forget = () => core.writer.write((tx) => tx.db.heldStep.deleteMany());
  return { ...server, ada, send, path, decide, erase, forget };
}

const UNSEEN = { status: 409, body: { code: "hold_not_shown" } };

describe.each(ROUTINE_DIALECTS)("a held step on %s", (dialect) => {
  test.each(["masked", "none"])("is shown whole though content is %s, for the hold's life only", async (stored) => {
    const { admin, core, path, decide, send } = await heldMail(stored, "person", { dialect });
    expect(await admin.ok("GET", path)).toMatchObject({ approvable: true, held: { tool: "mail", args: ARGS } });
    const { db } = core;
    const kept = await Promise.all([db.entry, db.alert, db.review, db.heldStep].map((table) => table.findMany()));
    expect(JSON.stringify(kept)).not.toContain(TO);
    await decide("approve");
    expect(await db.heldStep.count()).toBe(0);
    expect(JSON.stringify(await admin.ok("GET", path))).not.toContain(TO);
    expect((await send()).outcome).toBe("proceed");
  });
});

test("the screen's fields are whole, with the short ones first", async () => {
  const { admin, path } = await heldMail("none");
  expect((await admin.ok("GET", `${path}/fields`)).fields).toMatchObject([
    { path: "tool", text: "mail" },
    { path: "args.to", text: TO },
    { path: "args.body", text: ARGS.body },
  ]);
});

test("a large integer shows with every digit, from the hold's copy and from the ledger's", async () => {
  const { admin, ada, forget } = await heldMail("full");
  const { review } = await ada.decide("mail", { run: "other", args: { user: 1234567890123456701n } });
  const textOfArgs = async () => (await admin.ok("GET", `/v1/reviews/${review}/fields`)).fields[1].text;
  expect(await textOfArgs()).toBe('{"user":1234567890123456701}');
  expect((await admin.ok("GET", `/v1/reviews/${review}`)).held.args.user).toBe(1234567890123456701n);
  await forget();
  expect(await textOfArgs()).toBe('{"user":1234567890123456701}');
});

test("no shape of arguments keeps a value from the fields", () => {
  const paddings = [0, 200].map((length) => fc.constant("x".repeat(length)));
  const keys = fc.oneof(fc.constantFrom("__proto__", "id", "tool", ""), fc.string());
  const siblings = fc.oneof(fc.jsonValue(), ...paddings, fc.constant(Array(1500).fill(0)));
  fc.assert(
    fc.property(fc.array(fc.tuple(keys, siblings), { maxLength: 10 }), (layers) => {
      const args = layers.reduce((inner, [key, sibling]) => ({ [key]: [inner], [`${key}_`]: sibling }), TO);
      const fields = fieldsOf(readJson(canonicalJson({ tool: "mail", args })));
      expect(fields.filter(({ text }) => text.includes(TO))).toHaveLength(1);
    }),
    { seed: 1 },
  );
});

test("only those who can approve it see more than the ledger keeps", async () => {
  const { admin, ada, path } = await heldMail("masked", { voters: ["bob", "val"] });
  const [bob, val] = [await admin.addAgent("bob"), await admin.addPerson("val", "viewer")];
  expect(await bob.ok("GET", path)).toMatchObject({ held: { args: ARGS } });
  expect(await bob.ok("GET", "/v1/ballots")).toMatchObject({ ballots: [{ approvable: true, args: ARGS }] });
  for (const other of [val, ada])
    for (const read of [path, `${path}/fields`, "/v1/ballots"])
      expect(JSON.stringify((await other.request("GET", read)).body)).not.toContain(TO);
});

test("a list of long ballots ends early and cuts none, and the rest follow as the voter votes", async () => {
  const { admin } = await testServer();
  const bob = await admin.addAgent("bob");
  const ada = await admin.addAgent("ada", {
    storedContent: "none",
    tools: { mail: { approval: { voters: ["bob"] } } },
  });
  const args = " ".repeat(MAX_LISTED_ARGS_LENGTH / 3 + 1);
  for (const run of ["a", "b", "c", "d"]) await ada.decide("mail", { run, args });
  const list = async () => (await bob.ok("GET", "/v1/ballots")).ballots;
  const first = await list();
  expect(first.map((ballot) => ballot.args.length)).toEqual(Array(3).fill(args.length));
  await bob.ok("POST", `/v1/reviews/${first[0].id}/votes`, { vote: "reject" });
  expect((await list()).map(({ run }) => run)).toEqual(["b", "c", "d"]);
});

test("a step that is large enough for the reader thread is shown and approved like any other", async () => {
  const { admin, ada, forget } = await heldMail("full");
  const args = { user: 1234567890123456701n, body: "Ça va 😀. ".repeat(30_000) };
  const path = `/v1/reviews/${(await ada.decide("mail", { run: "other", args })).review}`;
  expect(await admin.ok("GET", path)).toMatchObject({ state: "open", approvable: true, held: { args } });
  await forget();
  expect((await admin.ok("GET", `${path}/fields`)).fields.at(-1).text).toBe(args.body);
  expect(await admin.ok("POST", `${path}/decision`, { decision: "approve" })).toMatchObject({ state: "approved" });
});

test("rejection and expiry delete it too", async () => {
  const { ada, core, clock, decide } = await heldMail("none");
  await ada.decide("mail", { run: "other" });
  await decide("reject");
  expect(await core.db.heldStep.count()).toBe(1);
  clock.offsetMs += 60_000;
  await tendReviews(core);
  expect(await core.db.heldStep.count()).toBe(0);
});

test("an erased hold can be rejected, and not approved", async () => {
  const { admin, path, decide, erase } = await heldMail("full");
  await erase();
  expect(await decide("approve")).toMatchObject(UNSEEN);
  const review = await admin.ok("GET", path);
  expect([review.approvable, review.held]).toEqual([false, undefined]);
  expect((await decide("reject")).status).toBe(200);
});

test("an erased ballot takes neither an approving vote nor an override", async () => {
  const { admin, path, erase } = await heldMail("full", { voters: ["bob"] });
  const bob = await admin.addAgent("bob");
  await erase();
  expect(await bob.request("POST", `${path}/votes`, { vote: "approve" })).toMatchObject(UNSEEN);
  expect(await admin.request("POST", `${path}/override`, { code: "EMERGENCY" })).toMatchObject(UNSEEN);
  expect(await bob.ok("POST", `${path}/votes`, { vote: "reject" })).toMatchObject({ state: "rejected" });
});

test.each([
  ["full", 200],
  ["masked", 409],
  ["none", 409],
])("where only the ledger has the step, and its content is %s, approval is answered %i", async (stored, status) => {
  const before = await heldMail(stored);
  await before.forget();
  expect((await before.decide("approve")).status).toBe(status);

  const { admin, path } = await heldMail(stored, { voters: ["bob"] });
  await (await admin.addAgent("bob")).ok("POST", `${path}/votes`, { vote: "reject" });
  expect((await admin.request("POST", `${path}/override`, { code: "VOTE_IN_ERROR" })).status).toBe(status);
});

test("a child run's step is whole in the ledger without its token, which is never shown", async () => {
  const { admin, ada, forget } = await heldMail("full");
  const { parentToken } = await ada.ok("POST", "/v1/runs/run/parent-token");
  const { review } = await ada.decide("mail", { run: "child", parentToken, args: ARGS });
  const read = () => admin.ok("GET", `/v1/reviews/${review}`);
  expect(JSON.stringify(await read())).not.toContain(parentToken);
  await forget();
  expect(await read()).toMatchObject({ approvable: true, held: { args: ARGS } });
});
