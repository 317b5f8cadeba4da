// What each agent has used today: a cache over the DailyUsage table.

import { insertRows, type OnConflict } from "@/lib/base/db/rows";
import type { Batch, Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import type { Used } from "@/lib/rules/checks/circumstances";
import { addUsed, dayOf, nothingUsed } from "@/lib/rules/judging/usage";
import { usageOn } from "./store";

type Row = Used & { agent: string; day: number };

const ADD: OnConflict<"DailyUsage"> = { key: ["agent", "day"], add: ["tokens", "microUsd", "toolCalls"] };

/** A row for each agent with a daily budget, so the limit on agents bounds it. */
const totals: Cache<Map<string, Row>> = {
  create: () => new Map(),
  survives: (_rows, kinds) => !kinds.includes("step"),
};

const additions: Batch<Map<string, Row>> = {
  create: () => new Map(),
  flush: (db, rows) => insertRows(db, "DailyUsage", [...rows.values()], ADD),
};

function cachedTotal(tx: Tx, agent: string): Row | undefined {
  const total = tx.cache(totals).get(agent);
  return total?.day === dayOf(tx.now) ? total : undefined;
}

export async function usedToday(tx: Tx, agent: string): Promise<Used> {
  const cached = cachedTotal(tx, agent);
  if (cached) return cached;
  const total = { agent, day: dayOf(tx.now), ...nothingUsed() };
  const stored = await usageOn(tx.db, agent, total.day);
  for (const part of [stored, tx.batch(additions).get(agent)]) if (part) addUsed(total, part);
  tx.cache(totals).set(agent, total);
  return total;
}

/** For every agent, so that a budget that is set at noon counts the morning too. */
export function addToToday(tx: Tx, agent: string, used: Used): void {
  if (used.tokens === 0 && used.microUsd === 0 && used.toolCalls === 0) return;
  const rows = tx.batch(additions);
  const row = rows.get(agent) ?? { agent, day: dayOf(tx.now), ...nothingUsed() };
  rows.set(agent, row);
  addUsed(row, used);
  const total = cachedTotal(tx, agent);
  if (total) addUsed(total, used);
}
