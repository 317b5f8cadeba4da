import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Head, readHead } from "@/lib/base/db/head";
import { prepareDataFolder } from "@/lib/base/db/location";
import { readOrCreateSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { Problem } from "@/lib/base/problem";
import { grewFrom, parseCheckpoint, signCheckpoint } from "@/lib/ledger/checkpoint";
import { consistencyProof } from "@/lib/ledger/proofs";
import type { SignedHead } from "./answers";
import { findOrCreateSigner, type KeySettings, newLedgerName } from "./signing-key";

export const ORIGIN_SETTING = "origin";

/** Gives the ledger the name that its checkpoints bear, if it has none yet. */
export const nameLedger = (db: Db): Promise<string> =>
  readOrCreateSetting(db.$unfiltered, ORIGIN_SETTING, newLedgerName());

const continues = async (db: Db, older: Head, head: Head): Promise<boolean> =>
  older.size === 0 ||
  (older.size <= head.size && grewFrom(older, head, await consistencyProof(db, older.size, head.size)));

const pathOfLast = ({ dataFolder }: KeySettings): string => join(dataFolder, "last-checkpoint");

/** It is kept outside the database, so it shows a rewrite by someone who can reach only that. */
export async function lastSigned(settings: KeySettings) {
  const path = pathOfLast(settings);
  return existsSync(path) ? parseCheckpoint(await readFile(path, "utf8")) : undefined;
}

/** Signs the ledger as it stands, unless that would contradict the last checkpoint signed here. */
export async function signHead(db: Db, settings: KeySettings): Promise<SignedHead> {
  const signer = findOrCreateSigner(settings);
  prepareDataFolder(settings.dataFolder);
  const lastPath = pathOfLast(settings);
  // Read before the head, which is then at least as new.
  const last = await lastSigned(settings);
  const head = { ...(await readHead(db)), origin: await nameLedger(db) };
  if (last?.origin === head.origin && !(await continues(db, last, head))) {
    const message = `The ledger did not grow from its last checkpoint, of ${last.size} entries, so it was rewritten or truncated and is not signed.`;
    throw new Problem(500, "ledger_rewritten", message, { layer: "store" });
  }
  const checkpoint = signCheckpoint(head, signer);
  if (last?.root !== head.root || last.origin !== head.origin) {
    const draft = `${lastPath}.${randomUUID()}`;
    await writeFile(draft, checkpoint, { mode: 0o600, flush: true });
    await rename(draft, lastPath);
  }
  return { ...head, checkpoint, verifierKey: signer.verifierKey };
}
