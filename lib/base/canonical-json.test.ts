import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "./json";

/** The plainest reading of RFC 8785. */
function reference(value) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(reference)}]`;
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${reference(value[key])}`)}}`;
}

test("any JSON is written as the plainest reading of the standard writes it", () => {
  const wide = fc.dictionary(
    fc.oneof(fc.string({ unit: "binary" }), fc.nat().map(String)),
    fc.double({ noNaN: true }),
    {
      maxKeys: 80,
      size: "max",
    },
  );
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue({ stringUnit: "binary" }), wide), (value) => {
      expect(canonicalJson(value)).toBe(reference(value));
    }),
    { seed: 8785, numRuns: 300 },
  );
});

test("keys sort as text, half a surrogate pair is escaped, and an absent field is left out", () => {
  const value = JSON.parse('{"9":-0,"10":"\\ud800","__proto__":1e21,"":[]}');
  expect(canonicalJson({ ...value, gone: undefined })).toBe('{"":[],"10":"\\ud800","9":0,"__proto__":1e+21}');
});

test("an absent field is left out wherever it sorts", () => {
  const written = [
    { b: 1, a: 2 },
    { b: 3, a: undefined },
    { b: undefined, a: undefined },
    { a: 4, b: 5 },
  ];
  expect(written.map(canonicalJson)).toEqual(['{"a":2,"b":1}', '{"b":3}', "{}", '{"a":4,"b":5}']);
});

test("what is beyond the standard is written as the ledger has always had it", () => {
  const twice = { toJSON: 1, length: 2 };
  expect(canonicalJson([2n ** 64n, Number.POSITIVE_INFINITY, undefined, new Date(0), twice, twice])).toBe(
    '[18446744073709551616,null,null,"1970-01-01T00:00:00.000Z",{"length":2,"toJSON":1},{"length":2,"toJSON":1}]',
  );
});
