import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { valueAt } from "./exceptions";

test("a finding's path leads back to its value, whatever the keys are", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (key) => {
      expect(valueAt({ args: [{ [key]: "found" }] }, z.core.toDotPath(["args", 0, key]))).toBe("found");
    }),
    { seed: 6, numRuns: 500 },
  );
});
