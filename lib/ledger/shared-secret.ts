// The server's secret, which every core of a store shares, and what the store keeps of it: a fingerprint.
import { hash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { isShared } from "@/lib/base/db/location";
import { noteOldPages } from "@/lib/base/db/old-pages";
import { readSetting, writeSetting } from "@/lib/base/db/settings";
import type { Db, StoreLocation } from "@/lib/base/db/types";
import { type Problem, setupProblem } from "@/lib/base/problem";
import { addToSecretFile, readSecretFile, secretPath } from "./secret-file";

export const SECRET_SETTING = "secret";
const FINGERPRINT = "fingerprint:";

export interface SecretSettings extends StoreLocation {
  secret?: string | undefined;
  /** The one that `secret` is about to replace. */
  oldSecret?: string | undefined;
}

export const newSecret = (): string => randomBytes(32).toString("hex");

export const fingerprintOf = (secret: string): string => FINGERPRINT + hash("sha256", secret);

/** A file in the data folder holds the secret, unless the settings do. Those of a shared store must. */
export const usesSecretFile = (settings: SecretSettings): boolean => !settings.secret && !isShared(settings);
export const lacksSecret = (settings: SecretSettings): boolean => !settings.secret && isShared(settings);

export function secretsAtHand(settings: SecretSettings): string[] {
  const { dataFolder, secret, oldSecret } = settings;
  return usesSecretFile(settings) ? readSecretFile(secretPath(dataFolder)) : [secret ?? [], oldSecret ?? []].flat();
}

interface SecretRecord {
  fingerprint: string;
  /** The secret itself, in a store of release 0.1.0 that it has not been moved out of. */
  exposed?: string;
}

export const secretRecordOf = (stored: string): SecretRecord =>
  stored.startsWith(FINGERPRINT) ? { fingerprint: stored } : { fingerprint: fingerprintOf(stored), exposed: stored };

/** Undefined in a store that has never served. */
export async function readSecretRecord(db: Db): Promise<SecretRecord | undefined> {
  const stored = await readSetting(db, SECRET_SETTING);
  return stored === undefined ? undefined : secretRecordOf(stored);
}

/** Inside a transaction, which `clearOldPages` should follow. */
export async function recordSecret(db: Db, secret: string): Promise<void> {
  const replaces = await readSecretRecord(db);
  await writeSetting(db, SECRET_SETTING, fingerprintOf(secret));
  if (replaces) await noteOldPages(db, "secret");
}

/** Inside a transaction. The file is on disk before the store lets go, so a crash loses nothing. */
export async function moveSecretToFile(db: Db, dataFolder: string): Promise<boolean> {
  const exposed = (await readSecretRecord(db))?.exposed;
  if (exposed === undefined) return false;
  addToSecretFile(secretPath(dataFolder), exposed);
  await recordSecret(db, exposed);
  return true;
}

export const matchingSecret = ({ fingerprint, exposed }: SecretRecord, secrets: string[]): string | undefined =>
  exposed ?? secrets.find((secret) => fingerprintOf(secret) === fingerprint);

function howToGiveSecret(settings: SecretSettings): string {
  const path = secretPath(settings.dataFolder);
  if (usesSecretFile(settings))
    return `This store's secret is not in ${path}. Put that file back, or set CHECKSIX_SECRET to the secret.`;
  if (!settings.secret) return "Set CHECKSIX_SECRET to this store's secret.";
  if (!isShared(settings) && existsSync(path))
    return `CHECKSIX_SECRET is not this store's secret. Unset it to use ${path}.`;
  return "CHECKSIX_SECRET is not this store's secret. To rotate, give the store's own in CHECKSIX_OLD_SECRET.";
}

export const wrongSecret = (settings: SecretSettings): Problem =>
  setupProblem("wrong_secret", `${howToGiveSecret(settings)} If the secret is lost, run \`checksix secret reset\`.`);

export const secretNeeded = (): Problem =>
  setupProblem(
    "no_secret",
    "A PostgreSQL store needs CHECKSIX_SECRET, the same on every core. Make one with `checksix secret new`, and keep it apart from the database.",
  );
