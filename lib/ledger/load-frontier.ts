import type { Head } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { Frontier, HASH_BYTES, peakPositions } from "./merkle";

/** Reads at most one row per bit of the size, however large the ledger is. */
export async function loadPeaks(db: Db, size: number): Promise<Buffer[]> {
  const rows = await db.entry.findMany({
    where: { seq: { in: peakPositions(size) } },
    orderBy: { seq: "asc" },
    select: { hashes: true },
  });
  return rows.map(({ hashes }) => Buffer.from(hashes, "base64").subarray(-HASH_BYTES));
}

/** Appending to a damaged tree would bury the damage under a new root. */
export async function loadFrontierOfHead(db: Db, head: Head): Promise<Frontier> {
  const frontier = new Frontier(head.size, await loadPeaks(db, head.size));
  if (frontier.root() !== head.root) {
    throw new Error("The ledger's entries do not add up to its root. Run `checksix ledger verify`.");
  }
  return frontier;
}
