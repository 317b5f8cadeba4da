import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { writeSetting } from "@/lib/base/db/settings";
import { unsealText } from "@/lib/base/sealing";
import { readSettings } from "@/lib/base/settings";
import { calendarUrl } from "@/lib/features/kill-switch/drills/calendar";
import { backUp } from "@/lib/features/records/backups/back-up";
import { restore } from "@/lib/features/records/backups/restore";
import { withDatabase } from "@/lib/features/records/backups/scratch";
import { awaitKeyOfToken, issueParentToken, readParentToken } from "@/lib/features/runs/lineage";
import { deriveKey, readRing } from "@/lib/ledger/keyring";
import { secretPath } from "@/lib/ledger/secret-file";
import { newSecret } from "@/lib/ledger/shared-secret";
import { openStore, openStoreWithoutSecret } from "@/lib/ledger/store";
import { Api } from "@/lib/testing/api";
import { TEST_SECRET } from "@/lib/testing/databases";
import { runCli } from "@/lib/testing/processes";
import { startReceiver } from "@/lib/testing/receiver";
import { ROUTINE_DIALECTS, scratchStore, testServer } from "@/lib/testing/server";
import { PROVIDER_KEY, startUpstream } from "@/lib/testing/ways-in/upstream";
import { freePort } from "@/scripts/testing/postgres";
import { examineSecret } from "./examine";
import { resetSecret } from "./reset";
import { rotateSecret } from "./rotate";

const HAS_POSTGRES = ROUTINE_DIALECTS.includes("postgresql");
const person = { email: "kim@example.com", password: "a long enough password" };
const withAdmin = { CHECKSIX_ADMIN_EMAIL: person.email, CHECKSIX_ADMIN_PASSWORD: person.password };
const NO_SECRET = { CHECKSIX_SECRET: "" };
const CHAT = "/proxy/openai/v1/chat/completions";
const FIRST_TURN = [{ role: "user", content: "Hello" }];
const MASKED = { note: `AKIA${"IOSFODNN7QWERTYU"}` };

const secretIn = ({ dataFolder }) => readFileSync(secretPath(dataFolder), "utf8").trim();
const filesWith = ({ dataFolder }, text) =>
  readdirSync(dataFolder).filter((name) => readFileSync(join(dataFolder, name), "latin1").includes(text));
const signIn = async (url) =>
  (await new Api(url).request("POST", "/auth/sign-in", person)).headers.getSetCookie()[0].split(";")[0];
const statusWith = async (url, cookie) => (await new Api(url).request("GET", "/v1/me", undefined, { cookie })).status;

const runDoctor = async (env) =>
  (await runCli(["doctor"], { ...env, CHECKSIX_URL: `http://127.0.0.1:${await freePort()}` })).stdout;

/** Its line about the secret, without the cost of a process. */
async function doctor(env) {
  const settings = readSettings(env);
  return (await withDatabase(settings, (db) => examineSecret(db, settings, true))).join(" ");
}

/** As release 0.1.0 left a store that was given no CHECKSIX_SECRET. */
async function holdingItsSecret(dialect) {
  const [store, secret] = [await scratchStore(dialect), newSecret()];
  await withDatabase(store, (db) => writeSetting(db, "secret", secret));
  return [{ ...store, secret: undefined, env: { ...store.env, ...NO_SECRET } }, secret];
}

/** A serving store with one of everything that hangs on the secret. */
async function busyStore(options) {
  const server = await testServer({ ...options, env: { ...withAdmin, ...options.env } });
  const { admin, url, core } = server;
  const [upstream, receiver] = [await startUpstream(), await startReceiver()];
  onTestFinished(() => [upstream.close(), receiver.close()]);
  await admin.ok("PUT", "/v1/upstreams/openai", { baseUrl: `${upstream.url}/v1`, key: PROVIDER_KEY });
  const destination = await admin.ok("POST", "/v1/destinations", { type: "webhook", name: "ops", url: receiver.url });
  await admin.ok("PUT", "/v1/ledger/checkpoint-webhook", { url: `${receiver.url}/checkpoints` });
  const ada = await admin.addAgent("ada", {
    tools: { look: {}, pay: { approval: "person" } },
    checks: { secret: "off" },
  });
  const permit = await ada.decide("look", { id: "d1", args: { order: 9007199254740993n } });
  await ada.decide("look", { id: "masked", args: MASKED });
  const approved = await ada.decide("pay", { id: "d2", run: "approved" });
  await admin.ok("POST", `/v1/reviews/${approved.review}/decision`, { decision: "approve" });
  const open = await ada.decide("pay", { id: "d3", run: "open", args: MASKED });
  const { parentToken } = await ada.ok("POST", "/v1/runs/run/parent-token");
  const chat = (at, messages = FIRST_TURN) => ada.at(at).request("POST", CHAT, { model: "test-model", messages });
  const again = (at) => ada.at(at).decide("look", { id: "d1", args: { order: 9007199254740993n } });
  async function credentialsWork(at) {
    expect((await chat(at)).status).toBe(200);
    expect(upstream.received.at(-1).headers.authorization).toContain(PROVIDER_KEY);
    const sent = await new Api(at, admin.secret).ok("POST", `/v1/destinations/${destination.id}/test`);
    expect(sent.delivered).toBe(true);
  }
  const calendar = calendarUrl(core, "admin");
  return {
    ...server,
    ada,
    permit,
    open,
    parentToken,
    chat,
    again,
    credentialsWork,
    calendar,
    cookie: await signIn(url),
  };
}

/** What a secret opens in a store, tried without any help from the code that rotates. */
async function openedBy(db, secret) {
  const setting = async (name) => (await db.setting.findUnique({ where: { name } }))?.value ?? "";
  const values = [
    ...(await db.upstream.findMany()).map((row) => ["upstream-key", row.baseUrl, row.sealedKey]),
    ...(await db.destination.findMany()).map((row) => ["alert-destinations", row.id, row.sealed]),
    ...(await db.heldStep.findMany()).map((row) => ["held-steps", row.reviewId, row.sealed]),
    ["checkpoint-webhook", "checkpoint-webhook", JSON.parse(await setting("checkpoint-webhook")).sealed],
    ["keys", "keys", await setting("keys")],
  ];
  const opened = values.filter(([purpose, place, sealed]) => unsealText(deriveKey(secret, purpose), place, sealed));
  return [...new Set(opened.map(([purpose]) => purpose))];
}

/** Everything that a rotation must keep, and all that it must end, on each core that ran through it. */
async function checkRotation(busy, cores, [old, fresh], rotate) {
  const { ada, permit, open, parentToken, chat, again, credentialsWork, admin } = busy;
  const [{ url, core }] = cores;
  const opening = { role: "user", content: "Remember me" };
  const { message } = (await chat(url, [opening])).body.choices[0];
  expect(await rotate()).toMatchObject({ code: 0, stderr: "" });

  expect(await openedBy(core.db, old)).toEqual([]);
  expect(await openedBy(core.db, fresh())).toHaveLength(5);
  await chat(url, [opening, message, { role: "user", content: "Do you?" }]);
  expect(await core.db.run.count({ where: { conversationId: { not: null } } })).toBe(2);
  const cookie = await signIn(url);
  for (const each of cores) {
    await each.core.writer.catchUp();
    await credentialsWork(each.url);
    expect(await again(each.url)).toMatchObject({ outcome: "proceed", seq: permit.seq });
    expect(await ada.at(each.url).decide("pay", { id: "d2", run: "approved" })).toMatchObject({ outcome: "proceed" });
    expect((await ada.at(each.url).observe("A child.", { run: "child", parentToken })).outcome).toBe("proceed");
    expect([await statusWith(each.url, busy.cookie), await statusWith(each.url, cookie)]).toEqual([401, 200]);
    expect((await fetch(each.url + new URL(busy.calendar).pathname)).status).toBe(401);
  }
  // Its ledger entry is masked, so only the sealed copy lets it be approved.
  await new Api(url, admin.secret).ok("POST", `/v1/reviews/${open.review}/decision`, { decision: "approve" });
  expect(await ada.at(url).decide("pay", { id: "d3", run: "open", args: MASKED })).toMatchObject({
    outcome: "proceed",
  });
  expect(core.accessKey("parent-token", core.writer.size)).not.toEqual(core.accessKey("parent-token", permit.seq));
}

describe("on SQLite", () => {
  test("a new store's secret is in a private file, and in neither the store nor a backup", async () => {
    const { store } = await busyStore({});
    await backUp(store, join(store.dataFolder, "backup.db"), Date.now());
    expect(filesWith(store, secretIn(store))).toEqual(["secret.key"]);
    expect(statSync(secretPath(store.dataFolder)).mode & 0o077).toBe(0);
    expect(await doctor(store.env)).toMatch(/^ok/);
    chmodSync(secretPath(store.dataFolder), 0o644);
    expect(await runDoctor(store.env)).toMatch(/FAILED .*secret\.key/);
  });

  async function releasedStore() {
    const store = await scratchStore();
    const fixture = join(import.meta.dirname, "../../../base/db/fixtures/0.1.0/checksix.db.gz");
    writeFileSync(storeFile(store.dataFolder), gunzipSync(readFileSync(fixture)));
    const reader = new Database(storeFile(store.dataFolder));
    onTestFinished(() => reader.close());
    return { store, reader, secret: reader.prepare("SELECT value FROM Setting WHERE name = 'secret'").pluck().get() };
  }

  test("a released store's secret moves to the file and leaves no trace, once a reader lets go", async () => {
    const { store, reader, secret } = await releasedStore();
    // As a crash would leave it between writing the file and committing.
    writeFileSync(secretPath(store.dataFolder), secret);
    reader.exec("BEGIN; SELECT * FROM Setting");
    await testServer({ store });
    expect(await doctor(store.env)).toMatch(/^FAILED .*old pages/);
    reader.exec("COMMIT");
    await expect.poll(() => doctor(store.env)).toMatch(/^ok/);
    expect([secretIn(store), filesWith(store, secret)]).toEqual([secret, ["secret.key"]]);
  });

  test("a backup that comes before the move has no secret either, and `migrate` makes the move", async () => {
    const { store, secret } = await releasedStore();
    const backedUp = await runCli(["backup", join(store.dataFolder, "backup.db")], store.env);
    expect(backedUp).toMatchObject({ code: 0, stderr: expect.stringContaining("secret.key") });
    expect(filesWith(store, secret)).not.toContain("backup.db");
    expect((await runCli(["migrate"], store.env)).stdout).toContain("Moved the server's secret");
    expect(filesWith(store, secret)).toEqual(["secret.key"]);
  });

  test("a rotation keeps retries, approvals and credentials on every core, and the old secret opens nothing", async () => {
    const [store, old] = await holdingItsSecret("sqlite");
    const busy = await busyStore({ store });
    const sealedBefore = (await busy.core.db.upstream.findFirst()).sealedKey;
    const cores = [busy, await testServer({ store })];
    await checkRotation(busy, cores, [old, () => secretIn(store)], () => runCli(["secret", "rotate"], store.env));
    await expect.poll(() => doctor(store.env)).toMatch(/^ok/);
    expect([filesWith(store, old), filesWith(store, sealedBefore)]).toEqual([[], []]);
    const { url } = await testServer({ store });
    await busy.credentialsWork(url);
    expect(await busy.ada.at(url).decide("look", { id: "masked", args: MASKED })).toMatchObject({ outcome: "proceed" });
  });

  test("the file opens however it was saved, and with the extra line of a rotation that was cut short", async () => {
    const store = await scratchStore();
    writeFileSync(secretPath(store.dataFolder), "too short");
    await (await openStore(store)).close();
    const [secret] = secretIn(store).split("\n");
    expect(secret).toHaveLength(64);
    for (const saved of [`\ufeff${secret}\r\n\r\n`, `${newSecret()}\n${secret}`]) {
      writeFileSync(secretPath(store.dataFolder), saved);
      await (await openStore(store)).close();
    }
  });

  test("neither a change to CHECKSIX_SECRET nor a reset strands a server that reads the file", async () => {
    const { store, stop, credentialsWork } = await busyStore({});
    const env = { ...store.env, CHECKSIX_SECRET: newSecret(), CHECKSIX_OLD_SECRET: secretIn(store) };
    expect((await runCli(["secret", "rotate"], env)).stderr).toContain("strand");
    rmSync(secretPath(store.dataFolder));
    expect((await runCli(["secret", "reset", "--yes"], store.env)).stderr).toContain("strand");
    await stop();
    expect(await runCli(["secret", "rotate"], env)).toMatchObject({ code: 0 });
    await credentialsWork((await testServer({ store, env: { CHECKSIX_SECRET: env.CHECKSIX_SECRET } })).url);
  });

  test("a rotation that is cut short loses no held step, and running it again finishes it", async () => {
    const { store, stop, admin, open } = await busyStore({});
    await stop();
    const [old, secret] = [secretIn(store), newSecret()];
    const settings = { ...store, secret, oldSecret: old };
    const local = await openStoreWithoutSecret(store);
    onTestFinished(local.close);
    const crash = { closing: async (tx) => expect(tx.kinds).toContain("secret.rotated") };
    local.writer.hooks.add(crash);
    await expect(rotateSecret(local, "local:test", settings)).rejects.toThrow();
    expect(await openedBy(local.db, old)).toEqual(["held-steps"]);

    const { url } = await testServer({ store, env: { CHECKSIX_SECRET: secret } });
    const review = await new Api(url, admin.secret).ok("GET", `/v1/reviews/${open.review}`);
    expect(review).toMatchObject({ approvable: true });
    local.writer.hooks.delete(crash);
    await rotateSecret(local, "local:test", { ...store, secret });
    expect(await openedBy(local.db, old)).toEqual([]);
    expect(JSON.stringify(await readRing(local.db, [secret]))).not.toContain(old);
  });

  test("a core that has not yet heard of a rotation issues and takes the tokens of runs begun since", async () => {
    const { store, core, ada } = await busyStore({});
    const [issuer, taker] = [await openStore(store), await openStore(store)];
    onTestFinished(() => Promise.all([issuer.close(), taker.close()]));
    await rotateSecret(core, "local:test", store);
    await ada.observe("A parent.", { run: "later" });
    const { parentToken } = await ada.ok("POST", "/v1/runs/later/parent-token");
    expect(await issueParentToken(issuer, "ada", "later")).toEqual({ parentToken });
    await awaitKeyOfToken(taker, parentToken);
    expect(readParentToken(taker, parentToken)).toBeGreaterThan(0);
  });
});

test.each(ROUTINE_DIALECTS)("with a %s store's secret lost, only serving needs it, until a reset", async (dialect) => {
  const { store, stop, again, permit, admin, core: first } = await busyStore({ dialect });
  await expect(resetSecret(first, "local:test", store, true)).rejects.toThrow("not lost");
  await stop();
  rmSync(secretPath(store.dataFolder), { force: true });
  const env = { ...store.env, ...NO_SECRET };
  await expect(testServer({ store, env })).rejects.toThrow("secret reset");
  expect(await doctor(env)).toMatch(/^FAILED/);
  expect(await runCli(["halt", "--local", "--agent", "ada", "--reason", "Now"], env)).toMatchObject({ code: 0 });

  if (store.databaseUrl) env.CHECKSIX_SECRET = newSecret();
  expect(await runCli(["secret", "reset"], env)).toMatchObject({ code: 2, stderr: expect.stringContaining('"ops"') });
  expect(await runCli(["secret", "reset", "--yes"], env)).toMatchObject({ code: 0 });
  const { url, core } = await testServer({ store, env });
  await new Api(url, admin.secret).release((await core.db.halt.findFirst()).id);
  expect(await again(url)).toMatchObject({ outcome: "proceed", seq: permit.seq });
});

describe.each(ROUTINE_DIALECTS)("a backup of a %s store", (dialect) => {
  async function backedUp() {
    const busy = await busyStore({ dialect });
    const path = join(busy.store.dataFolder, "backup.db");
    await backUp(busy.store, path, Date.now());
    async function restoreAndServe(env, ...flags) {
      const store = await scratchStore(dialect);
      const { stdout, stderr } = await runCli(["restore", path, ...flags], { ...store.env, ...env });
      expect(stderr).toBe("");
      const server = await testServer({ store, env: { ...env, CHECKSIX_LOG_LEVEL: "silent" } });
      await server.admin.release((await server.core.db.halt.findFirst()).id);
      return { ...server, stdout };
    }
    return { ...busy, path, restoreAndServe, another: dialect === "sqlite" ? {} : { CHECKSIX_SECRET: newSecret() } };
  }

  test("restores whole with its secret", async () => {
    const { store, path, restoreAndServe, credentialsWork, another, ada } = await backedUp();
    const copy = join(store.dataFolder, "copy.txt");
    writeFileSync(copy, newSecret());
    await expect(restore(path, await scratchStore(dialect), copy)).rejects.toThrow(`not in ${copy}`);
    writeFileSync(copy, `\ufeff${store.secret ?? secretIn(store)}\r\n`);
    const { url, stdout } = await restoreAndServe(another, "--secret-file", copy);
    expect(stdout).not.toContain("not given");
    await credentialsWork(url);
    expect(await ada.at(url).decide("look", { id: "masked", args: MASKED })).toMatchObject({ outcome: "proceed" });
  });

  test("restores without its secret, and says which credentials to enter again", async () => {
    const { restoreAndServe, another, again, permit, ada, chat } = await backedUp();
    const { url, stdout, store, admin } = await restoreAndServe(another);
    for (const lost of ["the key of the openai upstream", 'the alert destination "ops"', "the checkpoint webhook"])
      for (const told of [stdout, await doctor({ ...store.env, ...another })]) expect(told).toContain(lost);
    expect((await chat(url)).body.error.code).toBe("upstream_key_unreadable");
    expect(await statusWith(url, await signIn(url))).toBe(200);
    expect(await again(url)).toMatchObject({ outcome: "proceed", seq: permit.seq });
    const other = { id: "d1", run: "run", stage: "decide", tool: "look", args: { order: 9007199254740992n } };
    expect((await ada.at(url).request("POST", "/v1/steps", other)).status).toBe(409);
    await admin.ok("DELETE", "/v1/upstreams/openai");
    expect(await doctor({ ...store.env, ...another })).not.toContain("upstream");
  });

  test("that holds its secret, as released ones do, restores whole and without it", async () => {
    const [store, secret] = await holdingItsSecret("sqlite");
    const { credentialsWork } = await busyStore({ store });
    const path = join(store.dataFolder, "backup.db");
    await backUp(store, path, Date.now());
    new Database(path).exec(`UPDATE Setting SET value = '${secret}' WHERE name = 'secret'`).close();
    const target = await scratchStore(dialect);
    expect((await restore(path, target)).lost).toBeUndefined();
    const restored = await testServer({ store: target });
    await restored.admin.release((await restored.core.db.halt.findFirst()).id);
    await credentialsWork(restored.url);
    expect(filesWith(target, secret)).toEqual(dialect === "sqlite" ? ["secret.key"] : []);
    expect(JSON.stringify(await restored.core.db.setting.findMany())).not.toContain(secret);
  });
});

test("a backup that is put in place by hand serves without its secret, halted", async () => {
  const { store, again } = await busyStore({});
  const target = await scratchStore();
  await backUp(store, storeFile(target.dataFolder), Date.now());
  const { url } = await testServer({ store: target, env: { CHECKSIX_LOG_LEVEL: "silent" } });
  expect(await again(url)).toMatchObject({ reason: "kill_switch" });
  expect(await doctor(target.env)).toContain("the key of the openai upstream");
});

describe.runIf(HAS_POSTGRES)("on PostgreSQL", () => {
  test("a new store needs CHECKSIX_SECRET, except to make a token", async () => {
    const store = await scratchStore("postgresql");
    const env = { ...store.env, ...NO_SECRET };
    expect(await runCli(["token", "create", "kim", "--role", "admin"], env)).toMatchObject({ code: 0 });
    await expect(testServer({ store, env })).rejects.toThrow("needs CHECKSIX_SECRET");
    expect(await doctor(env)).toMatch(/^FAILED .*needs CHECKSIX_SECRET/);
    await testServer({ store, env: { CHECKSIX_SECRET: (await runCli(["secret", "new"])).stdout.trim() } });
  });

  test("a store that holds its secret fails `doctor`, keeps it out of backups, and moves once no core would be stranded", async () => {
    const [store, old] = await holdingItsSecret("postgresql");
    const busy = await busyStore({ store, env: { CHECKSIX_LOG_LEVEL: "silent" } });
    expect(await runDoctor(store.env)).toMatch(/^FAILED +secret .*secret move/m);
    await backUp(store, join(store.dataFolder, "backup.db"), Date.now());
    expect(filesWith(store, old)).toEqual(["secret.key"]);

    const env = { ...store.env, CHECKSIX_SECRET: newSecret() };
    const move = (settings = env) => runCli(["secret", "move"], settings);
    expect(await move(store.env)).toMatchObject({ code: 2, stderr: expect.stringContaining("Set CHECKSIX_SECRET") });
    const cores = [await testServer({ store, env }), await testServer({ store, env })];
    expect(await move()).toMatchObject({ code: 2, stderr: expect.stringContaining(`process ${process.pid}`) });
    await busy.core.writer.catchUp();
    await busy.stop();
    const released = new pg.Client({ connectionString: store.databaseUrl });
    await released.connect();
    await released.query("LISTEN checksix_appended");
    expect((await move()).stderr).toContain("1 of an earlier version");
    await released.end();

    await checkRotation(busy, cores, [old, () => env.CHECKSIX_SECRET], move);
    expect(JSON.stringify(await cores[0].core.db.setting.findMany())).not.toContain(old);
    expect(await doctor(env)).toMatch(/^ok/);
  });

  test("a rotation goes through cores that have both secrets, and one that was missed still halts", async () => {
    const env = { CHECKSIX_SECRET: newSecret(), CHECKSIX_OLD_SECRET: TEST_SECRET };
    const busy = await busyStore({ dialect: "postgresql", env: { CHECKSIX_LOG_LEVEL: "silent" } });
    const { store } = busy;
    const cores = [await testServer({ store, env }), await testServer({ store, env })];
    const rotate = () => runCli(["secret", "rotate"], { ...store.env, ...env });
    expect((await rotate()).stderr).toContain("strand");
    // As if it had been cut off from the database for a minute.
    const forgetThenRotate = async () => {
      const rows = await busy.core.db.setting.findMany({ where: { name: { startsWith: "running-" } } });
      for (const { name, value } of rows)
        if (JSON.parse(value).fingerprints.length === 1) await writeSetting(busy.core.db, name, undefined);
      const result = await rotate();
      // It may have announced itself again meanwhile.
      return result.stderr.includes("strand") ? forgetThenRotate() : result;
    };
    await checkRotation(busy, cores, [TEST_SECRET, () => env.CHECKSIX_SECRET], forgetThenRotate);
    expect((await rotate()).stderr).toContain("already has this secret");

    const set = await busy.admin.request("PUT", "/v1/upstreams/anthropic", { baseUrl: busy.url, key: PROVIDER_KEY });
    expect(set.body).toMatchObject({ code: "secret_changed" });
    await expect
      .poll(async () => JSON.stringify((await busy.admin.request("GET", "/healthz")).body))
      .toContain("keep-secret");
    expect(await statusWith(busy.url, await signIn(busy.url))).toBe(200);
    await busy.admin.halt();
    expect(await busy.again(busy.url)).toMatchObject({ reason: "kill_switch" });
    await expect(testServer({ store })).rejects.toThrow("not this store's secret");
    await testServer({ store, env: { CHECKSIX_SECRET: env.CHECKSIX_SECRET } });
  });

  test("`migrate-store` needs CHECKSIX_SECRET, and carries credentials and sign-ins over to it", async () => {
    const { store, stop, credentialsWork, cookie } = await busyStore({});
    await stop();
    const target = await scratchStore("postgresql");
    const move = (env) => runCli(["migrate-store"], { ...target.env, CHECKSIX_DATA: store.dataFolder, ...env });
    expect((await move(NO_SECRET)).stderr).toContain("needs CHECKSIX_SECRET");
    expect(await move()).toMatchObject({ code: 0 });
    const { url, core } = await testServer({ store: target });
    await credentialsWork(url);
    expect([await statusWith(url, cookie), await openedBy(core.db, secretIn(store))]).toEqual([200, []]);
  });
});
