import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Walks up, since this file runs both from its source folder and from the bundle. */
function findPackageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

export const PACKAGE_ROOT = findPackageRoot();

export const readManifest = (): { version: string; engines: { node: string } } =>
  JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));

/** What `FILE.worker.ts` is built into. */
export const workerFile = (file: string): string => join(PACKAGE_ROOT, "dist", "workers", `${file}.js`);
