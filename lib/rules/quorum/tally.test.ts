import fc from "fast-check";
import { expect, test } from "vitest";
import { electorateOf } from "./electorate";
import { resultOf, tallyOf } from "./tally";

const votes = fc.array(fc.constantFrom("approve", "reject", null), { minLength: 1, maxLength: 12 });
const twoOrders = votes.chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })));
const SEEDED = { seed: 6, numRuns: 2000 };

/** As the server does it: count after each vote, stop at the first result, and count once more at the deadline. */
function play(order: (string | null)[], veto: boolean) {
  for (let cast = 1; cast <= order.length; cast++) {
    const result = resultOf(tallyOf(order.map((vote, seat) => (seat < cast ? vote : null))), { veto, timeIsUp: false });
    if (result !== "open") return result;
  }
  return resultOf(tallyOf(order), { veto, timeIsUp: true });
}

test("the order of votes never changes the result", () => {
  fc.assert(
    fc.property(twoOrders, fc.boolean(), ([one, other], veto) => play(one, veto) === play(other, veto)),
    SEEDED,
  );
});

test("a ballot passes exactly when more than two thirds approve and nobody vetoes", () => {
  fc.assert(
    fc.property(votes, fc.boolean(), (order, veto) => {
      const approvals = order.filter((vote) => vote === "approve").length;
      const passes = 3 * approvals > 2 * order.length && !(veto && order.includes("reject"));
      return (play(order, veto) === "approved") === passes && play(order, veto) !== "open";
    }),
    SEEDED,
  );
});

test("with the veto on, a quorum waits for the last vote or the deadline", () => {
  const tally = tallyOf(["approve", "approve", "approve", null]);
  expect(resultOf(tally, { veto: true, timeIsUp: false })).toBe("open");
  expect(resultOf(tally, { veto: true, timeIsUp: true })).toBe("approved");
  expect(resultOf(tally, { veto: false, timeIsUp: false })).toBe("approved");
});

test("exactly two thirds is not enough", () => {
  expect(resultOf(tallyOf(["approve", "approve", null]), { veto: false, timeIsUp: true })).toBe("expired");
});

test("the electorate leaves out the proposer, however it is written, and counts nobody twice", () => {
  expect(electorateOf({ voters: ["a", "agent:a", "person:a", "b", "b"] }, "a")).toEqual(["person:a", "b"]);
});
