import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS } from "@/lib/base/time";
import { verifyConsistency } from "@/lib/ledger/proofs";
import { newSigningKey, parseSigningKey } from "@/lib/ledger/signed-note";
import { verifyStore } from "@/lib/ledger/verify-store";
import { runCli } from "@/lib/testing/processes";
import { startReceiver } from "@/lib/testing/receiver";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { eraseExpired } from "./erasure/retention";
import { verifyBundle } from "./evidence-bundle";
import { ledgerFilterSchema, searchLedger } from "./search";

const download = async ({ url, secret }, path) =>
  (await fetch(url + path, { headers: { authorization: `Bearer ${secret}` } })).text();
async function* linesOf(text) {
  yield* text.trimEnd().split("\n");
}
const verifiedEntries = async (text) => (await verifyBundle(linesOf(text), (entry) => entry)).entries;
const bytes = (text) => Buffer.from(text, "base64");

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("content is erased on request and by age, and the proofs still hold", async () => {
    const { admin, core, clock, entries, store } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const secretive = await ada.observe("The patient is Zebulon Quartz.", { run: "private", id: "o1" });
    await ada.observe("An old note.", { run: "old" });
    await admin.release((await admin.halt(undefined, "A reason that stays")).id);
    expect(await admin.ok("POST", "/v1/agents/ada/runs/private/erase", { reason: "Asked to" })).toMatchObject({
      erased: 1,
    });
    for (const name of readdirSync(store.dataFolder).filter((file) => file.startsWith("checksix.db")))
      expect(readFileSync(join(store.dataFolder, name), "latin1")).not.toContain("Zebulon");
    const guess = { id: "o1", run: "private", stage: "observe", content: "The patient is Zebulon Quartz." };
    expect((await ada.request("POST", "/v1/steps", guess)).status).toBe(409);

    await admin.ok("PUT", "/v1/ledger/retention", { days: 30 });
    clock.offsetMs = 31 * DAY_MS;
    await ada.observe("A new note.", { run: "new" });
    await eraseExpired(core);
    expect((await entries("step")).map(({ content }) => content?.step.content)).toEqual([
      undefined,
      undefined,
      "A new note.",
    ]);
    expect((await entries("halt.started"))[0].content).toEqual({ reason: "A reason that stays" });
    expect((await verifyStore(core.db)).erased).toBe(3);
    expect(await verifiedEntries(await download(admin, `/v1/ledger/entries/${secretive.seq}/evidence`))).toMatchObject([
      { content: null },
    ]);

    await core.db.entry.updateMany({ where: { content: { contains: "A new note" } }, data: { content: null } });
    await expect(verifyStore(core.db)).rejects.toThrow("no erasure is on the record");
  });

  test("erasure reaches the choices in reports of peers, draws and habits", async () => {
    const { admin, core, clock } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const report = (run, anticipates) => ({ id: "report", run, peer: "eve", point: "route", anticipates });
    for (const [run, choice] of [
      ["private", "Zebulon"],
      ["old", "Quartz"],
    ]) {
      await ada.observe("Where to?", { run });
      await ada.ok("POST", "/v1/peer-actions", report(run, choice));
      await ada.decide("drive", { run, point: "route", choice });
      const options = [{ choice, utility: 1 }];
      await ada.ok("POST", "/v1/draws", { id: "draw", run, point: "route", options, maxRegret: 0 });
    }
    const kept = async (...tables) => JSON.stringify(await Promise.all(tables.map((name) => core.db[name].findMany())));
    await admin.ok("POST", "/v1/agents/ada/runs/private/erase", { reason: "Asked to" });
    expect(await kept("entry", "peerAction", "draw", "point")).not.toContain("Zebulon");
    for (const table of ["peerAction", "draw", "point"]) expect(await kept(table)).toContain("Quartz");
    expect((await ada.request("POST", "/v1/peer-actions", report("private", "Zebulon"))).status).toBe(409);

    await admin.ok("PUT", "/v1/ledger/retention", { days: 30 });
    clock.offsetMs = 31 * DAY_MS;
    await eraseExpired(core);
    expect(await kept("peerAction", "draw")).not.toContain("Quartz");
  });

  test("the ledger filters by each field, and no cell of its CSV is a formula", async () => {
    const { admin, core, clock } = await testServer({ dialect });
    const [ada, bo] = [await admin.addAgent("ada", { tools: { pay: {} } }), await admin.addAgent("bo")];
    const seen = await ada.observe('It is 100% "Urgent".', { run: "=cmd|' /C calc'!A0", id: "@SUM(1)" });
    const failed = await ada.act((await ada.decide("pay")).id, {
      ok: false,
      error: { layer: "provider", message: "Timed out." },
    });
    clock.offsetMs = DAY_MS;
    const [refused, other] = [await ada.decide("purge"), await bo.observe('{"layer":"provider"}')];
    const halt = await (await admin.addPerson("kim", "operator")).halt();
    const found = async (filter) =>
      (await searchLedger(core.db, ledgerFilterSchema.parse(filter))).rows.map(({ seq }) => seq);
    const noon = new Date(Date.now() + DAY_MS / 2).toISOString();

    expect(await found({ text: '0% "urgent' })).toEqual([seen.seq]);
    expect(await found({ layer: "provider" })).toEqual([failed.seq]);
    expect(await found({ reason: "decision_rejected", outcome: "halt" })).toEqual([refused.seq]);
    expect(await found({ run: "run", agent: "bo", kind: "step" })).toEqual([other.seq]);
    expect(await found({ person: "kim", kind: "halt" })).toEqual([halt.seq]);
    expect(await found({ stage: "observe", to: noon })).toEqual([seen.seq]);
    expect(await found({ stage: "observe", from: noon })).toEqual([other.seq]);

    const rows = parseCsv(await download(admin, "/v1/ledger/export?format=csv&agent=ada&stage=observe"), {
      columns: true,
      bom: true,
    });
    expect(rows).toMatchObject([{ seq: String(seen.seq), run: "'=cmd|' /C calc'!A0", step: "'@SUM(1)" }]);
  });
});

test("checkpoints go off the host once from two cores, and verify the store and an export from the command line", async () => {
  const { admin, core, store, clock } = await testServer();
  await testServer({ store, clock });
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const { secret } = await admin.ok("PUT", "/v1/ledger/checkpoint-webhook", { url: `${receiver.url}/in?token=hidden` });
  await expect.poll(() => receiver.requests.length).toBe(1);
  const [{ text, headers }] = receiver.requests;
  const { data: older } = new Webhook(secret).verify(text, headers);
  expect(JSON.stringify([await core.db.entry.findMany(), await core.db.setting.findMany()])).not.toMatch(
    /hidden|whsec_|PRIVATE/,
  );

  await (await admin.addAgent("ada")).observe("Later.");
  const newer = await admin.ok("GET", "/v1/ledger/checkpoint");
  const { proof } = await admin.ok("GET", `/v1/ledger/consistency?from=${older.size}&to=${newer.size}`);
  expect(verifyConsistency(older.size, newer.size, proof.map(bytes), bytes(older.root), bytes(newer.root))).toBe(true);

  const file = (name, content) => {
    writeFileSync(join(store.dataFolder, name), content, { mode: 0o600 });
    return join(store.dataFolder, name);
  };
  const [kept, exported] = [
    file("kept.json", text),
    file("export.jsonl", (await runCli(["ledger", "export"], store.env)).stdout),
  ];
  expect(await runCli(["ledger", "verify", "--checkpoint", kept], store.env)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("are signed by"),
  });
  const offline = { CHECKSIX_DATA: join(store.dataFolder, "none") };
  const withKey = (key) =>
    runCli(["ledger", "verify", exported, "--checkpoint", file("note", older.checkpoint), "--key", key], offline);
  expect((await withKey(newer.verifierKey)).code).toBe(0);
  expect(await withKey(parseSigningKey(newSigningKey("other")).verifierKey)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("not signed"),
  });
  expect(await runCli(["ledger", "verify"], offline)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no store"),
  });
  expect(receiver.requests).toHaveLength(1);
  for (const name of readdirSync(store.dataFolder))
    expect(statSync(join(store.dataFolder, name)).mode & 0o077, name).toBe(0);
});

test("a ledger that did not grow from its last checkpoint is not signed", async () => {
  const { admin, core } = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" } });
  const before = await core.db.ledgerHead.findFirst();
  await admin.addAgent("ada");
  await admin.ok("GET", "/v1/ledger/checkpoint");
  await core.db.entry.deleteMany({ where: { seq: { gt: before.size } } });
  await core.db.ledgerHead.updateMany({ data: before });
  expect((await admin.request("GET", "/v1/ledger/checkpoint")).body).toMatchObject({
    code: "ledger_rewritten",
    layer: "store",
  });
});

test("a halt's receipt exports with proofs, and a change to any part of the file shows", async () => {
  const { admin, store } = await testServer();
  const ada = await admin.addAgent("ada");
  const permit = await ada.decide("pay", { instance: "pod-1" });
  const { id } = await admin.halt(undefined, "Paying twice");
  await admin.halt({ kind: "agent", agent: "ada" });
  await ada.act(permit.id, { instance: "pod-1" });
  await ada.ok("POST", `/v1/halts/${id}/ack`, { instance: "pod-1", state: "stopped" });
  await admin.release(id);
  const text = await download(admin, `/v1/halts/${id}/evidence`);
  const kinds = (await verifiedEntries(text)).map(({ leaf }) => leaf.stage ?? leaf.kind);
  expect(kinds.filter((kind) => kind !== "instance.blocked")).toEqual([
    "decide",
    "halt.started",
    "act",
    "instance.stopped",
    "halt.released",
  ]);

  for (const [from, to] of [
    ["Paying twice", "A drill"],
    ['"heardAt":1', '"heardAt":2'],
    ['"checkpoint":"checksix', '"checkpoint":"other'],
    ['"entries":[', '"summary":"passed","entries":['],
    ["\n]}", ""],
    ["\n]}", '\n]}\n{"summary":"passed"}'],
  ]) {
    await expect(verifiedEntries(text.replace(from, to)), from).rejects.toThrow();
  }
  const path = join(store.dataFolder, "evidence.json");
  writeFileSync(path, JSON.stringify(JSON.parse(text), null, 2));
  expect(await runCli(["ledger", "verify", path])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Paying twice"),
  });
});
