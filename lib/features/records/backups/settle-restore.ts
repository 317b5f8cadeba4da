import { readSetting, writeSetting } from "@/lib/base/db/settings";
import { toIso } from "@/lib/base/time";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { ORIGIN_SETTING } from "@/lib/features/records/sign-head";
import { askAgain, expireApprovals } from "@/lib/features/reviews/close-hold";
import type { Store } from "@/lib/ledger/store";

/** Inside the backup itself, so that even a file put in place by hand starts halted. Its value is when it was made. */
export const BACKUP_MARK = "backup-made-at";

/** A restored store may have forgotten a halt, or that an approval was used, so it trusts neither. */
export async function settleRestore(store: Store): Promise<void> {
  if ((await readSetting(store.db, BACKUP_MARK)) === undefined) return;
  await store.writer.write(async (tx) => {
    const madeAt = Number(await readSetting(tx.db, BACKUP_MARK));
    if (!madeAt) return;
    const actor = "system:restore";
    tx.append({ kind: "store.restored", actor, facts: { madeAt } });
    const reason = `Restored from a backup of ${toIso(madeAt)}. Check for halts and revoked keys since then, before you resume.`;
    await appendHalt(tx, actor, { scope: { kind: "fleet" }, reason });
    await expireApprovals(tx);
    await askAgain(tx, "restore");
    await tx.db.session.deleteMany();
    // From here the history may differ from one that was already signed, so it goes on under a new name.
    await writeSetting(tx.db, ORIGIN_SETTING, undefined);
    await writeSetting(tx.db, BACKUP_MARK, undefined);
  });
}
