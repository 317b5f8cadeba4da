import { expect, test } from "vitest";
import { DIALECTS } from "@/lib/base/db/dialect";
import { diffSchemas } from "./diff";
import { readSchema } from "./schema-files";

test.each(DIALECTS)("the drift check notices a new column on %s", async (dialect) => {
  const schema = readSchema();
  const changed = schema.map(({ path, content }) => ({
    path,
    content: content.replace("model Setting {", "$&\n  added Int?"),
  }));
  expect(await diffSchemas(dialect, schema, schema)).toBeNull();
  expect(await diffSchemas(dialect, schema, changed)).toMatch(
    dialect === "sqlite" ? /"added" INTEGER/ : /"added" BIGINT/,
  );
});
