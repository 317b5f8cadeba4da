// Each agent's permits of the last minute: a cache over the RatedPermit table.

import { insertRows } from "@/lib/base/db/rows";
import type { Batch, Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { PermitWindow, RATE_WINDOW_MS } from "@/lib/rules/judging/usage";
import { ratedPermitsAfter } from "./store";

type Row = { agent: string; seq: number; at: number; tool: string };

/** Longer than the window, for a core whose clock is behind. */
const KEPT_MS = 2 * RATE_WINDOW_MS;

interface Recent {
  window: PermitWindow;
  lastSeq: number;
  /** Another writer may have added rows since `lastSeq`. */
  stale: boolean;
}

const recent: Cache<{ byAgent: Map<string, Recent>; sweptAt: number }> = {
  create: () => ({ byAgent: new Map(), sweptAt: 0 }),
  survives({ byAgent }, kinds) {
    if (kinds.includes("step")) for (const known of byAgent.values()) known.stale = true;
    return true;
  },
};

const changes: Batch<{ rows: Row[]; sweep?: () => Promise<unknown> }> = {
  create: () => ({ rows: [] }),
  async flush(db, { rows, sweep }) {
    await insertRows(db, "RatedPermit", rows);
    await sweep?.();
  },
};

export async function recentPermitsOf(tx: Tx, agent: string): Promise<Recent> {
  const { byAgent } = tx.cache(recent);
  const known = byAgent.get(agent) ?? { window: new PermitWindow(), lastSeq: 0, stale: true };
  if (!known.stale) return known;
  for (const { seq, at, tool } of await ratedPermitsAfter(tx.db, agent, known.lastSeq, tx.now - RATE_WINDOW_MS)) {
    known.window.add(tool, at);
    known.lastSeq = seq;
  }
  known.stale = false;
  byAgent.set(agent, known);
  return known;
}

export async function addPermit(tx: Tx, row: Row): Promise<void> {
  const known = await recentPermitsOf(tx, row.agent);
  known.window.add(row.tool, row.at);
  known.lastSeq = row.seq;
  const [batch, cache] = [tx.batch(changes), tx.cache(recent)];
  batch.rows.push(row);
  if (Math.abs(tx.now - cache.sweptAt) < RATE_WINDOW_MS) return;
  cache.sweptAt = tx.now;
  batch.sweep = () => {
    for (const [agent, { window }] of cache.byAgent) if (window.sizeAt(tx.now) === 0) cache.byAgent.delete(agent);
    return tx.db.ratedPermit.deleteMany({ where: { at: { lt: tx.now - KEPT_MS } } });
  };
}
