// `checksix ledger verify`, for someone who has only a browser.
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { invalid } from "@/lib/base/problem";
import { type Checkpoint, noteIn, parseCheckpoint } from "@/lib/ledger/checkpoint";
import { isSignedBy, parseVerifierKey, splitNote } from "@/lib/ledger/signed-note";
import { LedgerFault } from "@/lib/ledger/verify";
import { verifyInPages } from "@/lib/ledger/verify-store";
import type { Verification } from "./answers";
import { lastSigned, nameLedger } from "./sign-head";
import { findOrCreateSigner, type KeySettings } from "./signing-key";

const MAX_CHECKPOINT_LENGTH = 10_000;

export const verificationRequestSchema = z.object({
  checkpoint: z
    .string()
    .max(MAX_CHECKPOINT_LENGTH)
    .optional()
    .describe("One that was kept elsewhere, from which the ledger must have grown."),
});

function ownCheckpoint(settings: KeySettings, saved: string): Checkpoint {
  const note = noteIn(saved);
  if (!splitNote(note)) throw invalid("checkpoint", "is not a whole checkpoint, with its signature");
  if (!isSignedBy(note, parseVerifierKey(findOrCreateSigner(settings).verifierKey)))
    throw invalid("checkpoint", "is not signed by this server's key. It was changed, or comes from another server");
  return parseCheckpoint(note);
}

async function* linesOf(db: Db, checkpoints: Checkpoint[], given?: Checkpoint): AsyncGenerator<string> {
  const line = (verification: Verification) => `${JSON.stringify(verification)}\n`;
  const pages = verifyInPages(db, checkpoints);
  try {
    let next = await pages.next();
    for (; !next.done; next = await pages.next()) yield line({ state: "running", ...next.value });
    yield line({ state: "passed", size: next.value.size, root: next.value.root, grewFrom: given?.size });
  } catch (error) {
    if (!(error instanceof LedgerFault)) throw error;
    yield line({ state: "failed", fault: error.message });
  }
}

/** JSON Lines, since millions of entries take minutes. It also compares with the last checkpoint that was signed here. */
export async function verifyLedger(db: Db, settings: KeySettings, saved?: string): Promise<AsyncIterable<string>> {
  const given = saved === undefined ? undefined : ownCheckpoint(settings, saved);
  const last = await lastSigned(settings);
  const own = last && last.origin === (await nameLedger(db)) ? [last] : [];
  return linesOf(db, given ? [given, ...own] : own, given);
}
