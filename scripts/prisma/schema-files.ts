import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Dialect } from "@/lib/base/db/dialect";

export interface SchemaFile {
  path: string;
  content: string;
}

export const SCHEMA_FOLDER = "prisma";
/** The schema as of the newest migration. */
export const SNAPSHOT_FOLDER = "prisma/migrations/snapshot";
const SNAPSHOT_SUFFIX = ".snapshot";

export function readSchema(): SchemaFile[] {
  const models = readdirSync(join(SCHEMA_FOLDER, "models")).map((name) => join("models", name));
  return ["schema.prisma", ...models.sort()].map((path) => ({
    path: path.replace(/^models[\\/]/, ""),
    content: readFileSync(join(SCHEMA_FOLDER, path), "utf8"),
  }));
}

export function readSnapshot(): SchemaFile[] {
  if (!existsSync(SNAPSHOT_FOLDER)) return [];
  return readdirSync(SNAPSHOT_FOLDER).map((name) => ({
    path: name.slice(0, -SNAPSHOT_SUFFIX.length),
    content: readFileSync(join(SNAPSHOT_FOLDER, name), "utf8"),
  }));
}

/** The suffix keeps Prisma's own tools from reading the snapshot as part of the schema. */
export const snapshotPath = (file: SchemaFile): string => join(SNAPSHOT_FOLDER, file.path + SNAPSHOT_SUFFIX);

export function forDialect(files: SchemaFile[], dialect: Dialect): SchemaFile[] {
  return files.map(({ path, content }) => ({
    path,
    content: content.replace('provider = "sqlite"', `provider = "${dialect}"`),
  }));
}
