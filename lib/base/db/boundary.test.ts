// Reads the source, to keep raw SQL in store files and all knowledge of the database in this folder.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const outside = ["lib", "app", "components"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
  .filter(
    (path) => /\.tsx?$/.test(path) && !/^lib\/base\/db\/|\.test(-d)?\.ts$|\/(testing|cases|fixtures)\//.test(path),
  )
  .map((path) => ({ path, text: readFileSync(path, "utf8") }));

const STORE_FILE = /^lib\/((features|adapters)\/(.+\/)?store|ledger\/entry-store)\.ts$/;

const RULES = [
  {
    rule: "only a store file writes SQL",
    pattern: /db\/sql"|\b(FROM|INTO|UPDATE) "[A-Z_]/,
    example: 'import { sql } from "@/lib/base/db/sql";',
    allowed: STORE_FILE,
  },
  {
    rule: "no query goes round the check of its rows",
    pattern: /\$statements|new Sql\(|\$(query|execute)Raw/,
    example: "db.$queryRawUnsafe<Row[]>(text)",
  },
  {
    rule: "only reads of a hash, a time, or a yes or no go past a person's filter",
    pattern: /\$unfiltered/,
    example: "db.$unfiltered.run.findMany()",
    allowed:
      /\/(ledger\/proofs|records\/(search|sign-head)|invariants\/scoreboard|reviews\/hold-clock|screens\/run-list)\.ts$/,
  },
  {
    rule: "a screen gets the store only as its visitor may see it",
    pattern: /dashboardHost\(\)(?!\.(coreUrl|publicUrl))/,
    example: "dashboardHost().db",
    allowed: /^app\/(_server\/core\.ts|\(access\)\/)|^lib\/server\//,
  },
  {
    rule: "no driver is imported",
    pattern:
      /["/](pg|better-sqlite3|@prisma\/[\w-]+)"|db\/(sqlite|postgresql|migrate-|generated|driver|dialect|private)/,
    example: 'await import("better-sqlite3")',
  },
  {
    rule: "nothing asks which database it is",
    pattern: /(=|case) "(sqlite|postgresql)"|\(dialect\b|\[[\w.]*\$traits\.name\]/,
    example: 'db.$traits.name === "sqlite"',
  },
  {
    rule: "no SQL is of one dialect",
    pattern:
      /\b(PRAGMA|VACUUM|GLOB|ILIKE|GREATEST|FOR UPDATE|json_each|sqlite_schema|pg_\w+)\b|\b(instr|strpos|ANY)\(|::(text|bigint|json)/,
    example: "= ANY(?::bigint[])",
  },
  {
    rule: "the database's address is only passed on",
    pattern: /databaseUrl/,
    example: "if (settings.databaseUrl)",
    allowed: /^lib\/base\/settings\.ts$/,
  },
];

test.each(RULES)("outside lib/base/db, $rule", ({ pattern, example, allowed }) => {
  expect(example).toMatch(pattern);
  expect(outside.length).toBeGreaterThan(100);
  expect(
    outside.filter(({ path, text }) => !allowed?.test(path) && pattern.test(text)).map(({ path }) => path),
  ).toEqual([]);
});
