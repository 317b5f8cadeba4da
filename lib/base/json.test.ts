import fc from "fast-check";
import { expect, test } from "vitest";
import { withIntegersAsText, withIntegersRestored } from "@/lib/rules/large-integers";
import { canonicalJson, MAX_INTEGER_DIGITS, readJson, writeJson } from "./json";

const large = fc.oneof(fc.bigInt(2n ** 53n, 2n ** 200n), fc.bigInt(-(2n ** 70n), -(2n ** 53n)));
const key = fc.oneof(fc.string(), fc.constantFrom("__proto__", "isLosslessNumber", "toJSON", "10", "9"));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    large,
    large.map(String),
    fc.string({ unit: "binary" }),
    fc.maxSafeInteger(),
    fc.constantFrom(true, null, 0.1),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));

test("every digit survives being written and read, and a text of digits stays a text", () => {
  fc.assert(
    fc.property(value, (given) => {
      expect(canonicalJson(readJson(writeJson(given)))).toBe(canonicalJson(given));
    }),
    { seed: 53, numRuns: 300 },
  );
});

test("stored content is plain RFC 8785, from which every integer comes back", () => {
  fc.assert(
    fc.property(value, (step) => {
      const stored = canonicalJson(withIntegersAsText({ step }));
      expect(canonicalJson(JSON.parse(stored))).toBe(stored);
      expect(canonicalJson(withIntegersRestored(JSON.parse(stored)))).toBe(canonicalJson({ step }));
    }),
    { seed: 53, numRuns: 300 },
  );
});

test("only an integer that a double would round becomes a bigint", () => {
  expect(readJson("[9007199254740991, 9007199254740993, -9007199254740993.0, 1e20, 1.5]")).toEqual([
    9007199254740991,
    9007199254740993n,
    -9007199254740993n,
    1e20,
    1.5,
  ]);
  expect(readJson('{"id": 1, "id": 9007199254740993}')).toEqual({ id: 9007199254740993n });
  expect(() => readJson("9".repeat(MAX_INTEGER_DIGITS + 1))).toThrow("4300 digits");
});
