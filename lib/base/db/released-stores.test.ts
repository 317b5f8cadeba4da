// Each folder in fixtures/ is a store that a release wrote. Its keys and password open nothing else.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { moveStore } from "@/lib/features/records/backups/move-store";
import { withDatabase } from "@/lib/features/records/backups/scratch";
import { parseCheckpoint } from "@/lib/ledger/checkpoint";
import { verifyExport } from "@/lib/ledger/export";
import { secretPath } from "@/lib/ledger/secret-file";
import { verifyStore } from "@/lib/ledger/verify-store";
import { Api, TestAgent } from "@/lib/testing/api";
import { DIALECTS, scratchStore, testServer } from "@/lib/testing/server";
import { storeFile } from "./location";
import { raw } from "./sql";

const FIXTURES = join(import.meta.dirname, "fixtures");
const releases = readdirSync(FIXTURES).flatMap((release) => DIALECTS.map((dialect) => [release, dialect]));

test.each(releases)("the store of release %s opens whole on %s, and carries on", async (release, dialect) => {
  const read = (name) => readFileSync(join(FIXTURES, release, name));
  const { keys, permitted, approved, person, token, secret, checkpoint, rows } = JSON.parse(read("facts.json"));
  const checkpoints = [parseCheckpoint(checkpoint)];
  await verifyExport(read("export.jsonl").toString().split("\n"), { checkpoints });

  const store = await scratchStore(dialect);
  writeFileSync(storeFile(store.dataFolder), gunzipSync(read("checksix.db.gz")));
  if (secret) writeFileSync(secretPath(store.dataFolder), secret);
  if (store.databaseUrl) await moveStore(store);
  const writtenAt = await withDatabase(store, async (db) => {
    // It was an index of the last hour's acts, and is now kept in memory.
    const { ResourceMove, ...kept } = rows;
    for (const [table, count] of Object.entries(kept)) {
      expect(await raw(`SELECT COUNT(*) FROM "${table}"`).count(db), table).toBeGreaterThanOrEqual(count);
    }
    return (await db.entry.findFirst({ orderBy: { seq: "desc" } })).at;
  });

  const { url, core } = await testServer({ store, clock: { offsetMs: writtenAt - Date.now() } });
  const [ada, bo] = ["ada", "bo"].map((name) => new TestAgent(url, keys[name], name));
  expect(await ada.step(permitted.step)).toMatchObject({ outcome: "proceed", seq: permitted.seq });
  expect(await ada.step({ ...permitted.step, id: "d2" })).toMatchObject({ reason: "budget_exhausted" });
  expect(await ada.step(approved)).toMatchObject({ outcome: "proceed" });
  expect(await ada.observe("Again?", { run: "halted" })).toMatchObject({ reason: "decision_rejected" });
  expect(await bo.observe("Again?")).toMatchObject({ reason: "kill_switch" });
  expect(await new Api(url, token).ok("GET", "/v1/me")).toMatchObject({ role: "admin" });
  expect((await new Api(url).request("POST", "/auth/sign-in", person)).status).toBe(200);
  await verifyStore(core.db, { checkpoints });
});
