// A few entries with their proofs and a signed checkpoint: evidence that verifies with no store.
import { z } from "zod";
import type { Db } from "@/lib/db/types";
import { parseCheckpoint } from "@/lib/ledger/checkpoint";
import { entryJson, exportedEntryShape, storedFormOf } from "@/lib/ledger/export";
import { hashLeaf } from "@/lib/ledger/merkle";
import { inclusionProof, verifyInclusion } from "@/lib/ledger/proofs";
import type { ReadEntry } from "@/lib/ledger/read";
import { isSignedBy, type NoteKey, parseVerifierKey } from "@/lib/ledger/signed-note";
import { checkedLeaf, entryFault, LedgerFault } from "@/lib/ledger/verify";
import type { SignedHead } from "./sign-head";

export const BUNDLE_FORMAT = "checksix-evidence/1";

/** It holds nothing that the signature does not cover: no title and no summary. One entry stands on each line. */
export async function* writeBundle(
  db: Db,
  { checkpoint, verifierKey, size }: SignedHead,
  seqs: number[],
): AsyncGenerator<string> {
  yield `${JSON.stringify({ format: BUNDLE_FORMAT, checkpoint, verifierKey }).slice(0, -1)},"entries":[`;
  for (const [index, seq] of [...new Set(seqs)].sort((a, b) => a - b).entries()) {
    const entry = await db.entry.findUniqueOrThrow({ where: { seq } });
    const proof = (await inclusionProof(db, seq - 1, size)).map((hash) => hash.toString("base64"));
    yield `${index === 0 ? "" : ","}\n${entryJson(entry, { proof })}`;
  }
  yield "\n]}\n";
}

const bundleSchema = z.strictObject({
  format: z.literal(BUNDLE_FORMAT),
  checkpoint: z.string(),
  verifierKey: z.string(),
  entries: z.array(z.strictObject({ ...exportedEntryShape, proof: z.array(z.base64()) })).min(1),
});

function parseBundle(text: string) {
  try {
    return bundleSchema.parse(JSON.parse(text));
  } catch {
    throw new LedgerFault("The file is not whole, or is not evidence as Checksix writes it.");
  }
}

/** Without a key from elsewhere, it shows only that the file agrees with the key inside it. */
export function verifyBundle(text: string, trustedKey?: NoteKey) {
  const bundle = parseBundle(text);
  const { origin, size, root } = parseCheckpoint(bundle.checkpoint);
  if (!isSignedBy(bundle.checkpoint, trustedKey ?? parseVerifierKey(bundle.verifierKey))) {
    throw new LedgerFault("The checkpoint is not signed by the key.");
  }
  const entries = bundle.entries.map((entry): ReadEntry<unknown> => {
    const stored = storedFormOf(entry);
    const proof = entry.proof.map((hash) => Buffer.from(hash, "base64"));
    if (!verifyInclusion(entry.seq - 1, size, hashLeaf(stored.leaf), proof, Buffer.from(root, "base64"))) {
      throw entryFault(entry.seq, "was changed: its proof does not lead to the checkpoint's root");
    }
    return { leaf: checkedLeaf(stored), content: entry.content ?? null };
  });
  return { origin, size, root, entries, verifierKey: bundle.verifierKey };
}
