// A count is read from the store once in each transaction that touches it, so every core and restart sees the same one.
import { hash } from "node:crypto";
import { insertRows } from "@/lib/base/db/rows";
import { fromStored } from "@/lib/base/parse";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { type ArmedTripwire, armedTripwires, type Count, emptyCount } from "@/lib/rules/judging/tripwires";
import { storedCount } from "./store";

const touched: Batch<Map<string, Count & { agent: string; key: string }>> = {
  create: () => new Map(),
  flush: (db, counts) =>
    insertRows(
      db,
      "TripwireCount",
      [...counts.values()].map((count) => ({ ...count, hits: JSON.stringify(count.hits) })),
      { key: ["agent", "key"], replace: ["hits", "rehearsedSeq"] },
    ),
};

/** A digest, since PostgreSQL limits the size of a key. */
const storedKey = ({ key }: ArmedTripwire): string => hash("sha256", key, "base64url");

async function loadCount({ db }: Tx, { name: agent, policy }: RegisteredAgent, key: string): Promise<Count> {
  const row = await storedCount(db, agent, key);
  if (row) return { hits: fromStored(row.hits), rehearsedSeq: row.rehearsedSeq };
  // Each new count sweeps out those of tripwires that are gone, which bounds the table.
  await db.tripwireCount.deleteMany({ where: { agent, key: { notIn: armedTripwires(policy).map(storedKey) } } });
  return emptyCount();
}

/** Changes to it are saved with the transaction. */
export async function countOf(tx: Tx, agent: RegisteredAgent, tripwire: ArmedTripwire): Promise<Count> {
  const key = storedKey(tripwire);
  const id = `${key} ${agent.name}`;
  const count = tx.batch(touched).get(id) ?? { agent: agent.name, key, ...(await loadCount(tx, agent, key)) };
  tx.batch(touched).set(id, count);
  return count;
}
