// Release 0.1.0 wrote the fixture, with a halt of the tag `money` in force. Each agent has one instance, and all on
// the receipt said `stopped`. `former` lost the tag before the halt. During it, `passing` got the tag and lost it,
// `freed` was resumed, and `stray` lost it, reported on a permit and took another, as did its helper's child run.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { copyToPostgresql } from "@/lib/base/db/copy-store";
import { storeFile } from "@/lib/base/db/location";
import { migratePostgresql } from "@/lib/base/db/migrate-postgresql";
import { readMigrations } from "@/lib/base/db/migrations";
import { TestAgent } from "@/lib/testing/api";
import { DIALECTS, scratchStore, testServer } from "@/lib/testing/server";

async function releasedStore(dialect) {
  const store = await scratchStore(dialect);
  const path = storeFile(store.dataFolder);
  writeFileSync(path, gunzipSync(readFileSync(join(import.meta.dirname, "fixtures", "0.1.0.db.gz"))));
  const sqlite = new Sqlite(path);
  const writtenAt = sqlite.prepare(`SELECT MAX("at") FROM "Entry"`).pluck().get();
  if (store.databaseUrl) {
    const applied = sqlite.prepare(`SELECT "name" FROM "_Migration"`).pluck().all();
    await migratePostgresql(store.databaseUrl, readMigrations("postgresql").slice(0, applied.length));
    await copyToPostgresql(sqlite, store.databaseUrl);
  }
  sqlite.close();
  if (store.databaseUrl) rmSync(path);
  return { store, clock: { offsetMs: writtenAt - Date.now() } };
}

test.each(DIALECTS)("a halt in force at an upgrade on %s holds all whom it has covered", async (dialect) => {
  const { admin, url } = await testServer(await releasedStore(dialect));
  const { halts, agents } = await admin.ok("GET", "/v1/status");
  expect(agents.filter(({ halted }) => halted).map(({ name }) => name)).toEqual(["kept", "passing", "stray"]);
  const receipt = () => admin.ok("GET", `/v1/halts/${halts[0].id}`);
  const lines = async () =>
    Object.fromEntries((await receipt()).instances.map((line) => [line.agent, `${line.state} ${line.openPermits}`]));
  expect(await lines()).toEqual({
    kept: "stopped 0",
    passing: "silent 0",
    stray: "silent 1",
    "stray-helper": "silent 1",
    freed: "resumed 0",
    "freed-helper": "resumed 0",
  });
  expect(await receipt()).toMatchObject({
    resumed: [{ agent: "freed", actor: "person:olga", reason: "Not the cause" }],
    lateActs: [{ agent: "stray", decision: "before", ok: true }],
  });

  const stray = new TestAgent(url, (await admin.ok("POST", "/v1/agents/stray/keys", {})).key, "stray");
  expect((await stray.act("meanwhile", { instance: "pod" })).reason).toBe("kill_switch");
  expect((await receipt()).counts.confirmed).toBe(2);
});
