// A few entries with their proofs and a signed checkpoint: evidence that verifies with no store.

import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { MAX_RECORD_LENGTH } from "@/lib/base/files/read";
import { Problem, setupProblem } from "@/lib/base/problem";
import { sightOf } from "@/lib/features/fleet/teams/seen-by";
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

export const BUNDLE_FORMAT = "checksix-evidence/1";

/** Those of the entries that the reader sees as they were recorded, which are all that a proof can hold for. */
export async function provableAmong(db: Db, seqs: number[]): Promise<number[]> {
  if (!sightOf(db)?.tags) return seqs;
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

/** As it was written, a file of any size is read an entry at a time. One that was formatted afresh is read whole. */
async function readBundle(lines: AsyncGenerator<string>) {
  let text: string = (await lines.next()).value ?? "";
  if (!text.trimEnd().endsWith('"entries":[')) {
    for await (const line of lines) {
      text += line;
      if (text.length > MAX_RECORD_LENGTH)
        throw setupProblem("file_too_large", "Evidence this large verifies only as it was downloaded, unformatted.");
    }
    return readOr(bundleSchema, text, notWhole);
  }
  async function* entries() {
    let [closed, more] = [false, true];
    for await (const given of lines) {
      const line = given.trim();
      if (closed || more === (line === "]}")) throw notWhole();
      [closed, more] = [line === "]}", line.endsWith(",")];
      if (!closed) yield readOr(entrySchema, more ? line.slice(0, -1) : line, notWhole);
    }
    if (!closed) throw notWhole();
  }
  return { ...readOr(bundleSchema, `${text}]}`, notWhole), entries: entries() };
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
