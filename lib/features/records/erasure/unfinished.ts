// An erasure takes many writes, and its first entry speaks for all of them. So the store keeps the order until the last.

import { readSettingsUnder, writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { SECOND_MS } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";

const PREFIX = "unfinished-erasure:";
/** With no write for this long, its core is taken to be gone. If it is not, both erase, which does no harm. */
export const ABANDONED_AFTER_MS = 10 * SECOND_MS;

export interface ErasureOrder {
  actor: Actor;
  agent: string;
  name: string;
  conversation: boolean;
  /** Of its first entry, once there is one. */
  seq?: number;
}

export const noteProgress = ({ db, now }: Tx, order: ErasureOrder, isFinished: boolean): Promise<void> =>
  writeSetting(db, PREFIX + order.seq, isFinished ? undefined : JSON.stringify({ order, at: now }));

export async function abandonedErasures(db: Db, now: number): Promise<ErasureOrder[]> {
  const all = [...(await readSettingsUnder(db, PREFIX)).values()].map(fromStored<{ order: ErasureOrder; at: number }>);
  // A clock that was set back must not put one off.
  return all.filter(({ at }) => Math.abs(now - at) >= ABANDONED_AFTER_MS).map(({ order }) => order);
}
