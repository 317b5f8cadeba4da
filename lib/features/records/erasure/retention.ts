import { z } from "zod";
import { clearOldPages, noteOldPages } from "@/lib/base/db/old-pages";
import { readSetting, writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { DAY_MS } from "@/lib/base/time";
import { noteExpiredContent } from "@/lib/features/alerts/feed-lag";
import { ERASED_REASON, eraseHaltReasons } from "@/lib/features/kill-switch/halts/erase-reasons";
import { eraseChoices, rebuildStaleHabits } from "@/lib/features/peers/erase-choices";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { eraseEntries } from "./erase-entries";
import { nextEntriesAfter } from "./store";

const [DAYS, MARK] = ["retention-days", "expired-up-to"];
const MAX_RETENTION_DAYS = 36_500;

/** Null keeps content for ever, which is the default. */
export const retentionSchema = z.strictObject({ days: z.int().min(1).max(MAX_RETENTION_DAYS).nullable() });

export const retentionDays = async (db: Db): Promise<number | null> => Number(await readSetting(db, DAYS)) || null;

export function setRetention(store: Store, actor: Actor, { days }: z.infer<typeof retentionSchema>) {
  return store.writer.write(async (tx) => {
    await writeSetting(tx.db, DAYS, days?.toString());
    tx.append({ kind: "retention.set", actor, facts: { days } });
    return { days };
  });
}

/** The next stretch of entries that are all older than the retention. */
async function nextExpired(db: Db, now: number) {
  const days = await retentionDays(db);
  if (days === null) return undefined;
  const after = Number((await readSetting(db, MARK)) ?? 0);
  const page = await nextEntriesAfter(db, after);
  const young = await db.entry.findFirst({
    where: { seq: { gt: after, lte: page.at(-1) ?? after }, at: { gt: now - days * DAY_MS } },
    orderBy: { seq: "asc" },
    select: { seq: true },
  });
  const seqs = page.filter((seq) => !young || seq < young.seq);
  const upTo = seqs.at(-1);
  return upTo === undefined ? undefined : { after, upTo, seqs, days };
}

async function expireStretch(tx: Tx): Promise<void> {
  const stretch = await nextExpired(tx.db, tx.now);
  if (!stretch) return;
  const { after, upTo, seqs, days } = stretch;
  const within = { gt: after, lte: upTo };
  const entries = [...(await eraseEntries(tx, seqs)).values()].flat();
  const erased = entries.length;
  const { draws, peerActions } = await eraseChoices(tx.db, { seq: within });
  // The last of these is for reasons that version 0.1 passed over.
  const passedOver = { seq: { lte: after }, reason: { not: ERASED_REASON } };
  const { halts } = await eraseHaltReasons(tx.db, { OR: [{ seq: within }, { releasedSeq: within }, passedOver] }, upTo);
  await writeSetting(tx.db, MARK, String(upTo));
  if (erased + draws + peerActions + halts === 0) return;
  await noteOldPages(tx.db, "content");
  tx.append({ kind: "content.expired", actor: "system:scheduler", facts: { upTo, days, erased } });
  await noteExpiredContent(tx, Math.max(0, ...entries.map(({ seq }) => seq)));
}

/** Erases what runs said, and what people wrote about one. What they wrote about wider halts, policies and drills stays. */
export async function eraseExpired(store: Store, stopped?: AbortSignal): Promise<void> {
  while (!stopped?.aborted && (await nextExpired(store.db, store.now()))) await store.writer.write(expireStretch);
  await rebuildStaleHabits(store);
  await clearOldPages(store.db);
}
