import { randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { prepareDataFolder } from "@/lib/base/db/location";
import { codeOf } from "@/lib/base/problem";
import type { Settings } from "@/lib/base/settings";
import { newSigningKey, parseSigningKey, type Signer } from "@/lib/ledger/signed-note";

export type KeySettings = Pick<Settings, "dataFolder" | "signingKey">;

const keyPath = (dataFolder: string): string => join(dataFolder, "signing.key");

export const newLedgerName = (): string => `checksix/${randomBytes(8).toString("hex")}`;

/** The key is never in the database, so whoever can rewrite the ledger there cannot also sign it. */
export function findSigner({ dataFolder, signingKey }: KeySettings): Signer | undefined {
  if (signingKey) return parseSigningKey(signingKey);
  return existsSync(keyPath(dataFolder)) ? parseSigningKey(readFileSync(keyPath(dataFolder), "utf8")) : undefined;
}

export function findOrCreateSigner(settings: KeySettings): Signer {
  const existing = findSigner(settings);
  if (existing) return existing;
  prepareDataFolder(settings.dataFolder);
  const draft = `${keyPath(settings.dataFolder)}.${randomBytes(4).toString("hex")}`;
  writeFileSync(draft, `${newSigningKey(newLedgerName())}\n`, { mode: 0o600, flush: true });
  try {
    // A link appears whole, and fails if another process got there first.
    linkSync(draft, keyPath(settings.dataFolder));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
  return findOrCreateSigner(settings);
}
