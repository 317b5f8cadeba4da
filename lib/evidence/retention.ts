import { z } from "zod";
import { DAY_MS } from "@/lib/common/time";
import { readSetting, writeSetting } from "@/lib/db/settings";
import { discardOldPages } from "@/lib/db/sql";
import type { Db } from "@/lib/db/types";
import { CONTENT_EXPIRED } from "@/lib/ledger/erasures";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { eraseChoices } from "@/lib/peers/erase-choices";
import { ERASED } from "./erase-run";

const [DAYS, MARK] = ["retention-days", "expired-up-to"];
const MAX_DAYS = 36_500;
/** Short enough that steps never wait long behind it. */
const MAX_ENTRIES_PER_WRITE = 1000;

/** Null keeps content for ever, which is the default. */
export const retentionSchema = z.strictObject({ days: z.int().min(1).max(MAX_DAYS).nullable() });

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
  const entries = await db.entry.findMany({
    where: { seq: { gt: after } },
    orderBy: { seq: "asc" },
    take: MAX_ENTRIES_PER_WRITE,
    select: { seq: true, at: true },
  });
  const young = entries.findIndex(({ at }) => at > now - days * DAY_MS);
  const upTo = (young < 0 ? entries : entries.slice(0, young)).at(-1)?.seq;
  return upTo === undefined ? undefined : { after, upTo, days };
}

/** Erases the content of runs' entries. What people wrote about halts, policies and drills stays. */
export async function eraseExpired(store: Store, stopped?: AbortSignal): Promise<void> {
  while (!stopped?.aborted && (await nextExpired(store.db, store.now()))) {
    await store.writer.write(async (tx) => {
      const stretch = await nextExpired(tx.db, tx.now);
      if (!stretch) return;
      const { after, upTo, days } = stretch;
      const { count: erased } = await tx.db.entry.updateMany({
        where: { seq: { gt: after, lte: upTo }, runId: { not: null } },
        data: ERASED,
      });
      await eraseChoices(tx.db, { seq: { gt: after, lte: upTo } });
      await writeSetting(tx.db, MARK, String(upTo));
      if (erased === 0) return;
      tx.append({ kind: CONTENT_EXPIRED, actor: "system:scheduler", facts: { upTo, days, erased } });
    });
    await discardOldPages(store.db);
  }
}
