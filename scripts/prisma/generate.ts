// Generates one Prisma client for each database, and the schemas that check the rows of raw SQL.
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

// Booleans and dates are left out: each database returns them in its own way, so they are read through Prisma.
const tables = readSchema().flatMap(({ content }) =>
  [...content.matchAll(/^model (\w+) \{(.*?)^\}/gms)].map(([, table, body = ""]) => {
    const columns = [...body.matchAll(/^\s*(\w+)\s+(String|Int|Float)\b(\?)?/gm)].map(
      ([, name, type, optional]) => `${name}: ${type === "String" ? "text" : "number"}${optional ? "OrNull" : ""}`,
    );
    return `  ${table}: z.object({ ${columns.join(", ")} }),`;
  }),
);
writeFileSync(
  join(GENERATED, "tables.ts"),
  `import { z } from "zod";
const [text, number] = [z.string(), z.number()];
const [textOrNull, numberOrNull] = [text.nullable(), number.nullable()];
export const TABLES = {
${tables.join("\n")}
};
`,
);
