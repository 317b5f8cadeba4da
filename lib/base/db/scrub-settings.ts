// Leaves nothing of a setting's old value in SQLite's files.
import { readSetting, writeSetting } from "./settings";
import { discardOldPages, insertRows } from "./sql";
import type { Db } from "./types";

/** Committed with the change, so that the work is finished after a crash too. */
const UNFINISHED = "scrub-unfinished";

/** Inside the transaction that changed it. Pages can hold stale copies of a row that moved, and emptying a table zeroes them. */
export async function beginScrub(db: Db): Promise<void> {
  if (db.$dialect !== "sqlite") return;
  await writeSetting(db, UNFINISHED, "");
  const rows = await db.setting.findMany();
  await db.$statements.change(`DELETE FROM "Setting"`, []);
  await insertRows(db, "Setting", rows);
}

export const isScrubUnfinished = async (db: Db): Promise<boolean> =>
  db.$dialect === "sqlite" && (await readSetting(db, UNFINISHED)) !== undefined;

/** Outside any transaction. False while a reader keeps the old pages. */
export async function finishScrub(db: Db): Promise<boolean> {
  if (!(await isScrubUnfinished(db))) return true;
  if (!(await discardOldPages(db))) return false;
  await writeSetting(db, UNFINISHED, undefined);
  return true;
}
