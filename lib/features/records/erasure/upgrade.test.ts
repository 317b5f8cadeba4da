import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { scratchStore, testServer } from "@/lib/testing/server";
import { tracesInFiles } from "./testing/traces";

const RELEASED = join(import.meta.dirname, "../../../base/db/fixtures/0.1.0/checksix.db.gz");

test("erasing a run again takes the halt's reason that 0.1 left, and the upgrade has kept no copy of it", async () => {
  const store = await scratchStore();
  writeFileSync(storeFile(store.dataFolder), gunzipSync(readFileSync(RELEASED)));
  const sqlite = new Sqlite(storeFile(store.dataFolder));
  sqlite.pragma("secure_delete = ON");
  const ofRun = `UPDATE "Halt" SET "reason" = ?, "scope" = ?, "runId" = (SELECT "id" FROM "Run" WHERE "name" = 'erased')`;
  // Long enough to fill more pages than the upgrade will use again.
  sqlite.prepare(ofRun).run("Zebulon ".repeat(20_000), JSON.stringify({ kind: "run", agent: "bo", run: "erased" }));
  sqlite.close();

  const { admin } = await testServer({ store });
  expect(await tracesInFiles(store, "Zebulon")).not.toHaveLength(0);
  await admin.ok("POST", "/v1/agents/bo/runs/erased/erase", { reason: "Asked to" });
  expect((await tracesInFiles(store, "Zebulon")).length).toBe(0);
});
