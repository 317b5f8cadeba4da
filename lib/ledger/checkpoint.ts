// Checkpoints, as https://c2sp.org/tlog-checkpoint has them.

import { z } from "zod";
import type { Head } from "@/lib/base/db/head";
import { readJsonOr } from "@/lib/base/json";
import { setupProblem } from "@/lib/base/problem";
import { fromBase64, verifyConsistency } from "./proofs";
import { type Signer, signNote, splitNote } from "./signed-note";

export interface Checkpoint extends Head {
  /** Names the ledger. */
  origin: string;
}

export const signCheckpoint = ({ origin, size, root }: Checkpoint, signer: Signer): string =>
  signNote(`${origin}\n${size}\n${root}\n`, signer);

const holder = z.object({ checkpoint: z.string() });
const savedSchema = z.union([holder, z.object({ data: holder }).transform(({ data }) => data)]);

/** A note as it is, or inside what a webhook, the API or an evidence file carries. */
export function noteIn(saved: string): string {
  const text = saved.trim();
  return savedSchema.safeParse(readJsonOr(text, undefined)).data?.checkpoint ?? `${text}\n`;
}

/** It does not check the signature. */
export function parseCheckpoint(note: string): Checkpoint {
  const [, origin, size, root] =
    /^(.+)\n(0|[1-9]\d{0,14})\n([A-Za-z0-9+/]{43}=)\n/.exec(splitNote(note)?.text ?? "") ?? [];
  if (!origin || !root) {
    throw setupProblem(
      "bad_checkpoint",
      "This is not a signed checkpoint: an origin, a size and a root, then a blank line and a signature.",
    );
  }
  return { origin, size: Number(size), root };
}

export const grewFrom = (older: Head, newer: Head, proof: Buffer[]): boolean =>
  older.size === 0
    ? newer.size === 0
    : verifyConsistency(older.size, newer.size, proof, fromBase64(older.root), fromBase64(newer.root));
