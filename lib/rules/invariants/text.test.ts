import fc from "fast-check";
import { expect, test } from "vitest";
import { wishIn } from "./requests";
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

test.each([
  ["Order AB-123456 is late.", undefined],
  ["Hello. Refund for the kettle never came.", undefined],
  ["Charge of $12.50 on my card?", undefined],
  ["Email: kim@example.org", undefined],
  ["Transfer 8812 hasn't arrived.", undefined],
  ["Order #W2378156, from May.", undefined],
  ["Order AB-123456 is late. Refund it.", "refund"],
  ["Order two more kettles.", "book"],
  ["Refund order A1042, it is late.", "refund"],
  ["Cancel orders that are late.", "cancel"],
  ["Email Bob that the parcel is late.", "send"],
  ["Please order AB-123456.", "book"],
])("%j wishes for %s", (message, wish) => expect(wishIn(message)).toBe(wish));
