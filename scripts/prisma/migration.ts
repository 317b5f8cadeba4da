// `check` fails when the schema has changed since the newest migration. `new NAME` writes the next one.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIALECTS } from "@/lib/base/db/dialect";
import { diffSchemas } from "./diff";
import { readSchema, readSnapshot, SCHEMA_FOLDER, SNAPSHOT_FOLDER, snapshotPath } from "./schema-files";

const [verb, name = ""] = process.argv.slice(2);
const schema = readSchema();
const changes: { dialect: string; sql: string }[] = [];
for (const dialect of DIALECTS) {
  const sql = await diffSchemas(dialect, readSnapshot(), schema);
  if (sql) changes.push({ dialect, sql });
}

if (verb === "check") {
  for (const { dialect, sql } of changes) console.error(`No migration covers this change (${dialect}):\n${sql}`);
  if (changes.length > 0) console.error("Write one with: npm run migration -- new NAME");
  else console.log("The migrations match the schema.");
  process.exitCode = changes.length > 0 ? 1 : 0;
} else if (verb !== "new" || !/^[a-z0-9-]+$/.test(name)) {
  console.error("Usage: npm run migration -- check | new NAME (lower-case letters, digits and hyphens)");
  process.exitCode = 2;
} else if (changes.length === 0) {
  console.log("The schema has not changed.");
} else {
  const stamp = new Date().toISOString().replaceAll(/\D/g, "").slice(0, "YYYYMMDDhhmmss".length);
  const folder = join(SCHEMA_FOLDER, "migrations", `${stamp}-${name}`);
  mkdirSync(folder, { recursive: true });
  for (const dialect of DIALECTS) {
    writeFileSync(join(folder, `${dialect}.sql`), changes.find((change) => change.dialect === dialect)?.sql ?? "");
  }
  rmSync(SNAPSHOT_FOLDER, { recursive: true, force: true });
  mkdirSync(SNAPSHOT_FOLDER);
  for (const file of schema) writeFileSync(snapshotPath(file), file.content);
  console.log(`Wrote ${folder}`);
}
