import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { invalid } from "@/lib/base/problem";
import { withHostFor } from "@/lib/features/alerts/queries";
import type { Role } from "@/lib/features/fleet/people/roles";
import { contentDigest } from "@/lib/ledger/content";
import { parseLeaf } from "@/lib/ledger/leaf";
import { hashLeaf } from "@/lib/ledger/merkle";
import { consistencyProof, inBase64, inclusionProof, verifyInclusion } from "@/lib/ledger/proofs";
import { describeCheckpointWebhook } from "./checkpoint-webhook";
import { summarise } from "./entry-summaries";
import { retentionDays } from "./erasure/retention";
import { hiddenNamesIn } from "./hidden-names";
import { type LedgerFilter, searchLedger } from "./search";

const MAX_SHOWN_CONTENT = 100_000;

export type LedgerPage = Awaited<ReturnType<typeof readLedgerPage>>;

export async function readLedgerPage(db: Db, filter: LedgerFilter, reader: Role) {
  const { rows, next, cutShort } = await searchLedger(db, filter);
  const leaves = rows.map(({ leaf }) => parseLeaf(leaf));
  const summaryOf = await summarise(db, leaves);
  const webhook = await describeCheckpointWebhook(db);
  return {
    head: await readHead(db),
    leaves: leaves.map((leaf) => ({ ...leaf, summary: summaryOf(leaf).summary })),
    next,
    cutShort,
    retentionDays: await retentionDays(db),
    webhook: webhook && withHostFor(reader, webhook),
  };
}

export type EntryDetail = NonNullable<Awaited<ReturnType<typeof readEntryDetail>>>;

export async function readEntryDetail(db: Db, seq: number) {
  const row = await db.entry.findUnique({ where: { seq } });
  if (!row) return null;
  const [head, leaf, leafHash] = [await readHead(db), parseLeaf(row.leaf), hashLeaf(row.leaf)];
  const proof = await inclusionProof(db, seq - 1, head.size);
  const { inLeaf, inContent } = hiddenNamesIn(row);
  return {
    leaf,
    /** It is not shown as it was recorded, so neither of the two checks below can pass. */
    hidesNames: db.$sight !== undefined && (inLeaf || inContent),
    leafText: row.leaf,
    content: row.content?.slice(0, MAX_SHOWN_CONTENT) ?? null,
    contentCut: (row.content?.length ?? 0) > MAX_SHOWN_CONTENT,
    contentMatches: row.content === null ? null : contentDigest(row.salt ?? "", row.content) === leaf.contentDigest,
    head,
    leafHash: leafHash.toString("base64"),
    proof: inBase64(proof),
    included: verifyInclusion(seq - 1, head.size, leafHash, proof, Buffer.from(head.root, "base64")),
  };
}

/** The proof that the ledger of `to` entries grew from the ledger of `from`. */
export async function proveGrowth(db: Db, { from, to }: { from: number; to: number }) {
  if (to > (await readHead(db)).size) throw invalid("to", "is more than the ledger's size");
  if (from > to) throw invalid("from", "must not be more than `to`");
  return { from, to, proof: inBase64(await consistencyProof(db, from, to)) };
}
