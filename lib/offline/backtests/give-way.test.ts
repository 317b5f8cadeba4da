import { expect, test } from "vitest";
import { restMsAfter } from "./give-way";

test("a backtest rests in step with the ledger's pace, up to a limit, and not for a lone entry", () => {
  expect([Number.NEGATIVE_INFINITY, 0, 1].map((entries) => restMsAfter(entries, 2))).toEqual([0, 0, 0]);
  expect([11, 101, 5000].map((entries) => restMsAfter(entries, 100))).toEqual([4, 40, 40]);
});
