import { chownSync, closeSync, fsyncSync, openSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { prepareDataFolder } from "@/lib/base/db/location";
import { codeOf, setupProblem } from "@/lib/base/problem";

export const secretPath = (dataFolder: string): string => join(dataFolder, "secret.key");

/** One secret a line. There are two only while one replaces the other, so that a crash loses neither. */
export const secretsIn = (text: string): string[] => text.split(/[\r\n]/).flatMap((line) => line.trim() || []);

export function readSecretFile(path: string): string[] {
  try {
    return secretsIn(readFileSync(path, "utf8"));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw setupProblem("unreadable_file", `Cannot read ${path} (${codeOf(error)}).`);
  }
}

/** Whole and on disk when it returns, since the store is about to depend on it. */
export function writeSecretFile(path: string, secrets: string[]): void {
  prepareDataFolder(dirname(path));
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, `${[...new Set(secrets)].join("\n")}\n`, { mode: 0o600, flush: true });
  // Written under sudo, it would be closed to the server.
  const { uid, gid } = statSync(dirname(path));
  if (process.getuid?.() === 0) chownSync(draft, uid, gid);
  renameSync(draft, path);
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const folder = openSync(dirname(path), "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

export function addToSecretFile(path: string, secret: string): void {
  const known = readSecretFile(path);
  if (!known.includes(secret)) writeSecretFile(path, [secret, ...known]);
}
