// Generates one Prisma client for each database.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIALECTS } from "@/lib/base/db/dialect";
import { forDialect, readSchema } from "./schema-files";

const GENERATED = "lib/base/db/generated";

rmSync(GENERATED, { recursive: true, force: true });
mkdirSync(GENERATED, { recursive: true });
for (const dialect of DIALECTS) {
  const schemaPath = join(GENERATED, `${dialect}.prisma`);
  const text = forDialect(readSchema(), dialect).map((file) => file.content);
  writeFileSync(schemaPath, text.join("\n").replace(`"../${GENERATED}/sqlite"`, `"./${dialect}"`));
  execFileSync(process.execPath, ["node_modules/prisma/build/index.js", "generate", "--schema", schemaPath], {
    stdio: "pipe",
    // Naming any executable as the schema engine stops Prisma from downloading one. Generating never runs it.
    env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" },
  });
  rmSync(schemaPath);
}
