import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesOf, matchesOfAny } from "./text";

test("patterns that are searched for apart find what they would as alternatives of one", () => {
  const sources = ["ab", "abc", "b+c?", "ca"];
  const found = (matches) => matches.map((match) => [match.index, match[0]]);
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("a", "b", "c", " "), maxLength: 1500, size: "max" }), (text) => {
      const apart = sources.map((source) => new RegExp(source, "g"));
      expect(found(matchesOfAny(apart, text))).toEqual(found(matchesOf(new RegExp(sources.join("|"), "g"), text)));
    }),
    { seed: 1, numRuns: 100 },
  );
});
