// After text is erased, SQLite's file and journal hold the old pages for as long as any reader still sees them.

import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "@/lib/base/ids";
import { insertRows } from "./rows";
import { readSetting, readSettingsTogether, writeSetting } from "./settings";
import { sql } from "./sql";
import type { Db } from "./types";

/** Settings that are committed with the change, so that a restart does not forget. Each change gives a new value. */
const MARKS = { content: "erased-pages-remain", secret: "scrub-unfinished" };
const RETRY_DISCARD_MS = 50;

const canClear = (db: Db): boolean => db.$traits.name === "sqlite";

/** Inside the transaction that erased it. */
export async function noteOldPages(db: Db, holding: keyof typeof MARKS): Promise<void> {
  if (!canClear(db)) return;
  await writeSetting(db, MARKS[holding], newId("erasure"));
  if (holding !== "secret") return;
  // Pages can hold stale copies of a row that moved, and emptying a table zeroes them.
  const rows = await db.setting.findMany();
  await sql`DELETE FROM "Setting"`.run(db);
  await insertRows(db, "Setting", rows);
}

export const oldPagesHoldSecret = async (db: Db): Promise<boolean> =>
  canClear(db) && (await readSetting(db, MARKS.secret)) !== undefined;

/** The first column says whether a reader stood in the way. */
const checkpoint = async (db: Db) => (await sql`PRAGMA wal_checkpoint(TRUNCATE)`.numbers(db))[0] === 0;

/** Outside any transaction. Returns whether the files are free of all that was erased before it was called. */
export async function clearOldPages(db: Db, waitMs = 0): Promise<boolean> {
  const marks = canClear(db) ? await readSettingsTogether(db, ...Object.values(MARKS)) : [];
  const values = marks.filter((value) => value !== undefined);
  if (values.length === 0) return true;
  const deadline = performance.now() + waitMs;
  while (!(await checkpoint(db))) {
    if (performance.now() >= deadline) return false;
    await sleep(RETRY_DISCARD_MS);
  }
  await db.setting.deleteMany({ where: { name: { in: Object.values(MARKS) }, value: { in: values } } });
  return true;
}
