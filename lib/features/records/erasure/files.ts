// After an erasure, SQLite's file and journal hold the old pages for as long as any reader still sees them.
import { setTimeout as sleep } from "node:timers/promises";
import { readSetting, writeSetting } from "@/lib/base/db/settings";
import { discardOldPages } from "@/lib/base/db/sql";
import { newId } from "@/lib/base/ids";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";

/** In the store, so that a restart does not forget it. Each erasure gives it a new value. */
const OLD_PAGES = "erased-pages-remain";
const RETRY_MS = 50;

export async function noteOldPages({ db }: Tx): Promise<void> {
  if (db.$dialect === "sqlite") await writeSetting(db, OLD_PAGES, newId("erasure"));
}

/** Returns whether the files are free of all that was erased before it was called. */
export async function clearOldPages({ db, writer }: Store, waitMs = 0): Promise<boolean> {
  const value = await readSetting(db, OLD_PAGES);
  if (value === undefined) return true;
  const deadline = performance.now() + waitMs;
  while (!(await discardOldPages(db))) {
    if (performance.now() >= deadline) return false;
    await sleep(RETRY_MS);
  }
  await writer.write((tx) => tx.db.setting.deleteMany({ where: { name: OLD_PAGES, value } }));
  return true;
}
