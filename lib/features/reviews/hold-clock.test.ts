import fc from "fast-check";
import { expect, test } from "vitest";
import { clockAt } from "./hold-clock";

test("a hold's clock counts just the moments that no halt covers", () => {
  const moment = fc.integer({ min: 0, max: 60 });
  const pause = fc
    .tuple(moment, fc.oneof(moment, fc.constant(Number.POSITIVE_INFINITY)))
    .map(([from, length]) => ({ from, to: from + length }));
  fc.assert(
    fc.property(moment, moment, fc.array(pause, { maxLength: 4 }), (openedAt, age, pauses) => {
      const running = Array.from({ length: age }, (_, tick) => openedAt + tick).filter(
        (tick) => !pauses.some(({ from, to }) => from <= tick && tick < to),
      );
      const begun = pauses.filter(({ from }) => from <= openedAt + age);
      expect(clockAt(openedAt + age, openedAt, 30, begun).leftMs).toBe(Math.max(0, 30 - running.length));
    }),
    { seed: 6, numRuns: 1000 },
  );
});
