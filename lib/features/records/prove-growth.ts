import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { invalid } from "@/lib/base/problem";
import { consistencyProof, inBase64 } from "@/lib/ledger/proofs";

/** The proof that the ledger of `to` entries grew from the ledger of `from`. */
export async function proveGrowth(db: Db, { from, to }: { from: number; to: number }) {
  if (to > (await readHead(db)).size) throw invalid("to", "is more than the ledger's size");
  if (from > to) throw invalid("from", "must not be more than `to`");
  return { from, to, proof: inBase64(await consistencyProof(db, from, to)) };
}
