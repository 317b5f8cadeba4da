// A few entries with their proofs and a signed checkpoint: evidence that verifies with no store.

import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { Problem } from "@/lib/base/problem";
import { parseCheckpoint } from "@/lib/ledger/checkpoint";
import { entryJson, exportedEntryShape, readOr, storedFormOf } from "@/lib/ledger/export";
import { hashLeaf } from "@/lib/ledger/merkle";
import { pagesOf } from "@/lib/ledger/pages";
import { fromBase64, inBase64, inclusionProof, verifyInclusion } from "@/lib/ledger/proofs";
import type { ReadEntry } from "@/lib/ledger/read";
import { isSignedBy, type NoteKey, parseVerifierKey } from "@/lib/ledger/signed-note";
import { checkedLeaf, entryFault, LedgerFault } from "@/lib/ledger/verify";
import type { SignedHead } from "./answers";
import { hiddenNamesIn } from "./hidden-names";
import { readOpening, restOfList } from "./long-json";

export const BUNDLE_FORMAT = "checksix-evidence/1";

/** Those of the entries that the reader sees as they were recorded, which are all that a proof can hold for. */
export async function provableAmong(db: Db, seqs: number[]): Promise<number[]> {
  if (!db.$sight?.tags) return seqs;
  const provable: number[] = [];
  for await (const page of pagesOf(
    db,
    seqs.toSorted((a, b) => a - b),
  ))
    provable.push(...page.filter((entry) => !hiddenNamesIn(entry).inLeaf).map(({ seq }) => seq));
  if (provable.length > 0) return provable;
  throw new Problem(403, "forbidden", "This evidence names another team, so it needs a role over the whole fleet.");
}

/** It holds nothing that the signature does not cover: no title and no summary. One entry stands on each line. */
export async function* writeBundle(
  db: Db,
  { checkpoint, verifierKey, size }: SignedHead,
  seqs: number[],
): AsyncGenerator<string> {
  yield `${JSON.stringify({ format: BUNDLE_FORMAT, checkpoint, verifierKey }).slice(0, -1)},"entries":[`;
  for (const [index, seq] of [...new Set(seqs)].sort((a, b) => a - b).entries()) {
    const read = await db.entry.findUniqueOrThrow({ where: { seq } });
    const entry = hiddenNamesIn(read).inContent ? { ...read, content: null, salt: null } : read;
    const proof = inBase64(await inclusionProof(db, seq - 1, size));
    yield `${index === 0 ? "" : ","}\n${entryJson(entry, { proof })}`;
  }
  yield "\n]}\n";
}

const entrySchema = z.strictObject({ ...exportedEntryShape, proof: z.array(z.base64()) });
export const bundleSchema = z.strictObject({
  format: z.literal(BUNDLE_FORMAT),
  checkpoint: z.string(),
  verifierKey: z.string(),
  entries: z.array(entrySchema),
});

const notWhole = () => new LedgerFault("The file is not whole, or is not evidence as Checksix writes it.");

async function readBundle(lines: AsyncGenerator<string>) {
  const opening = await readOpening(lines);
  const bundle = readOr(bundleSchema, opening.json, notWhole);
  async function* entries() {
    yield* bundle.entries;
    for await (const line of restOfList(opening, lines, notWhole)) yield readOr(entrySchema, line, notWhole);
  }
  return { ...bundle, entries: entries() };
}

/**
 * Returns what `keep` makes of each entry, since their content may not all fit in memory.
 * Without a key from elsewhere, it shows only that the file agrees with the key inside it.
 */
export async function verifyBundle<Kept>(
  lines: AsyncGenerator<string>,
  keep: (entry: ReadEntry<unknown>) => Kept,
  trustedKey?: NoteKey,
) {
  const bundle = await readBundle(lines);
  const { origin, size, root } = parseCheckpoint(bundle.checkpoint);
  if (!isSignedBy(bundle.checkpoint, trustedKey ?? parseVerifierKey(bundle.verifierKey))) {
    throw new LedgerFault("The checkpoint is not signed by the key.");
  }
  const entries: Kept[] = [];
  for await (const entry of bundle.entries) {
    const stored = storedFormOf(entry);
    if (!verifyInclusion(entry.seq - 1, size, hashLeaf(stored.leaf), entry.proof.map(fromBase64), fromBase64(root))) {
      throw entryFault(entry.seq, "was changed: its proof does not lead to the checkpoint's root");
    }
    entries.push(keep({ leaf: checkedLeaf(stored), content: entry.content ?? null }));
  }
  if (entries.length === 0) throw notWhole();
  return { origin, size, root, entries, verifierKey: bundle.verifierKey };
}
