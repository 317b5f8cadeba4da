import { expect, onTestFinished, test } from "vitest";
import { connect } from "@/lib/base/db/connect";
import { migrate } from "@/lib/base/db/migrate";
import { writeJson } from "@/lib/base/json";
import { validatePolicy } from "@/lib/rules/judging/validate-policy";
import { FLEET } from "@/lib/rules/layers/owner";
import { firstViolation } from "@/lib/rules/text/json-schema";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { policyVersion } from "./queries";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const TUPLE = { items: [{ type: "string" }], additionalItems: false };
/** Draft 7 ignores `dependentRequired`. */
const WITH_EXAMPLE = { dependentRequired: { a: ["b"] }, examples: [{ items: [9007199254740993n, "\0\ud800\\u0041"] }] };

test("a schema is in the draft that it names, or else in 2020-12", () => {
  const faultOf = (schema) => validatePolicy({ tools: { a: { schema } } }).faults?.[0].message;
  expect(faultOf(TUPLE)).toContain(`add "$schema": "${DRAFT_7}"`);
  expect(faultOf({ $schema: DRAFT_7, ...TUPLE })).toBeUndefined();
  expect(firstViolation(WITH_EXAMPLE, { a: 1 })).toMatchObject({ keyword: "dependentRequired" });
});

test.each(DIALECTS)("on %s, schemas that release 0.1.0 took for draft 7 are still read so", async (dialect) => {
  const policyWith = (draft: object) => ({
    maxCycles: 5,
    tools: {
      'z.*"\\u\u0001é': { schema: { ...TUPLE, ...draft }, readOnly: true, outputSchema: { prefixItems: [false] } },
      example: { outputSchema: { ...WITH_EXAMPLE, $schema: "https://json-schema.org/draft/2020-12/schema", ...draft } },
      named: { schema: { $schema: "http://json-schema.org/draft-06/schema#", ...TUPLE } },
      bare: {},
    },
    mode: "watch",
  });
  const untouched = [{}, { tools: {}, exceptions: [{ items: [] }] }];
  const store = await scratchStore(dialect);
  await migrate(store);
  const db = await connect(store, "write");
  onTestFinished(() => db.$disconnect());
  for (const [at, policy] of [policyWith({}), ...untouched].entries()) {
    const data = { agent: "", version: at + 1, document: writeJson(policy), seq: at + 1, at, actor: "person:kim" };
    await db.policyVersion.create({ data });
  }
  await db.$executeRawUnsafe(`DELETE FROM "_Migration" WHERE "name" LIKE '%-name-schema-drafts'`);
  expect(await migrate(store)).toHaveLength(1);

  const stored = await Promise.all(
    [1, 2, 3].map(async (version) => (await policyVersion(db, FLEET, version)).document),
  );
  expect(writeJson(stored)).toBe(writeJson([policyWith({ $schema: DRAFT_7 }), ...untouched]));
  expect(validatePolicy(stored[0]).faults).toBeUndefined();
  const [tuple, example] = Object.values(stored[0].tools);
  expect(firstViolation(tuple.schema, [1])).toMatchObject({ path: [0], keyword: "type" });
  expect(firstViolation(tuple.schema, ["a", "b"])).toMatchObject({ keyword: "additionalItems" });
  expect(firstViolation(tuple.outputSchema, [1])).toMatchObject({ path: [0] });
  expect(firstViolation(example.outputSchema, { a: 1 })).toBeUndefined();
});
