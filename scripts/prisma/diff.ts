import { readFileSync } from "node:fs";
import { bindMigrationAwareSqlAdapterFactory, type SqlDriverAdapter } from "@prisma/driver-adapter-utils";
import type { SchemaEngine } from "@prisma/schema-engine-wasm";
import type { Dialect } from "@/lib/base/db/dialect";
import { forDialect, type SchemaFile } from "./schema-files";

// `prisma migrate diff` needs a native engine that is downloaded from outside the registry.
// The WebAssembly build does the same work, and comparing two texts needs no database.
const GLUE = "@prisma/schema-engine-wasm/schema_engine_bg";

interface Glue {
  SchemaEngine: typeof SchemaEngine;
  __wbg_set_wasm(exports: WebAssembly.Exports): void;
}

async function loadEngine(): Promise<typeof SchemaEngine> {
  const glue: Glue & WebAssembly.ModuleImports = await import(GLUE);
  const bytes = readFileSync(new URL("schema_engine_bg.wasm", import.meta.resolve(GLUE)));
  const { instance } = await WebAssembly.instantiate(bytes, { "./schema_engine_bg.js": glue });
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  return glue.SchemaEngine;
}

function absentDatabase(dialect: Dialect) {
  const identity = { provider: dialect === "sqlite" ? "sqlite" : "postgres", adapterName: "absent" } as const;
  const connect = async (): Promise<SqlDriverAdapter> => ({
    ...identity,
    queryRaw: async () => ({ columnNames: [], columnTypes: [], rows: [] }),
    executeRaw: async () => 0,
    executeScript: async () => {},
    dispose: async () => {},
    startTransaction: () => Promise.reject(new Error("A schema diff starts no transaction.")),
    getConnectionInfo: () => ({ supportsRelationJoins: true }),
  });
  return bindMigrationAwareSqlAdapterFactory({ ...identity, connect, connectToShadowDb: connect });
}

let engineClass: Promise<typeof SchemaEngine> | undefined;

/** The SQL that takes one schema to another, or null when they are the same. */
export async function diffSchemas(dialect: Dialect, from: SchemaFile[], to: SchemaFile[]): Promise<string | null> {
  engineClass ??= loadEngine();
  const target = forDialect(to, dialect);
  const datamodels = target.map(({ path, content }): [string, string] => [path, content]);
  const engine = await (await engineClass).new({ datamodels }, () => {}, absentDatabase(dialect));
  const { exitCode, stdout } = await engine.diff({
    from: from.length > 0 ? { tag: "schemaDatamodel", files: forDialect(from, dialect) } : { tag: "empty" },
    to: { tag: "schemaDatamodel", files: target },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  if (exitCode === 0 || !stdout) return null;
  // SQLite's integers are 64 bits wide. Widening PostgreSQL's to match keeps plain numbers in the code.
  const sql = dialect === "postgresql" ? stdout.replaceAll(/\bINTEGER\b/g, "BIGINT") : stdout;
  // Even with IF NOT EXISTS, this statement needs a right that an ordinary database user lacks.
  const unprivileged = sql.replace(/-- CreateSchema\n.*\n\n/, "");
  // Prisma adds it to every integer key in SQLite. Ours are ledger positions, and it would cost each commit a page.
  return unprivileged.replaceAll(" AUTOINCREMENT", "");
}
