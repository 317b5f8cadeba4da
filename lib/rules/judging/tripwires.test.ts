import { expect, test } from "vitest";
import { effectivePolicy } from "../policy/effective";
import { describeCondition } from "../policy/tripwire-settings";
import { armedTripwires, countHit, emptyCount, tripwiresTouched } from "./tripwires";
import { validatePolicy } from "./validate-policy";

const wire = (fields) => ({ name: "wire", runs: 2, withinMs: 1000, ...fields });
const flag = { check: "injection", action: "flag" };
const deny = { check: "allow-list", action: "deny" };

test.each([
  [{ check: "injection" }, { findings: [deny, flag] }, true],
  [{ check: "injection" }, { findings: [deny] }, false],
  [{ check: "injection" }, { findings: [{ ...flag, action: "shadow" }] }, false],
  [{ check: "injection" }, { findings: [{ ...flag, action: "shadow", wouldHave: "flag" }] }, true],
  [{ outcome: "deny" }, { findings: [flag, deny] }, true],
  [{ outcome: "flag" }, { findings: [flag, deny] }, false],
  [{ outcome: "hold" }, { findings: [{ check: "approval", action: "hold" }, deny] }, false],
  [{ outcome: "deny" }, { findings: [], refused: true }, true],
  [{ check: "injection", outcome: "flag" }, { findings: [deny, flag] }, true],
  [{ check: "injection", outcome: "deny" }, { findings: [deny, flag] }, false],
])("%j is touched by %j: %s", (condition, signs, touched) => {
  expect(tripwiresTouched(effectivePolicy({ tripwires: [wire(condition)] }), signs)).toHaveLength(touched ? 1 : 0);
});

test("a run counts once, from its latest hit, and to the last millisecond of the window", () => {
  const [tripwire] = armedTripwires(effectivePolicy({ tripwires: [wire({ outcome: "deny" })] }));
  const count = emptyCount();
  const hit = (runId, at) => countHit(tripwire, count, { runId, seq: at, at }, 0)?.map((each) => each.runId);
  expect([hit(1, 100), hit(1, 500), hit(2, 1501), hit(2, 1600), hit(3, 2600)]).toEqual([
    ...Array(4).fill(undefined),
    [2, 3],
  ]);
});

test("there are none by default, and an agent's add to the fleet's, under the same name too", () => {
  expect(armedTripwires(effectivePolicy())).toEqual([]);
  const fleet = { tripwires: [wire({ outcome: "deny" })] };
  expect(effectivePolicy(fleet, { tripwires: [] }).tripwires).toEqual(fleet.tripwires);
  const both = armedTripwires(effectivePolicy(fleet, { tripwires: [wire({ outcome: "deny", action: "shadow" })] }));
  expect(both.map(({ rehearses }) => rehearses)).toEqual([false, true]);
  expect(both[0].key).not.toBe(both[1].key);
});

test.each([
  [[wire({})], "tripwires[0]", "needs a check, an outcome, or both"],
  [[wire({ check: "secrets" })], "tripwires[0].check", 'Did you mean "secret"?'],
  [[wire({ outcome: "proceed" })], "tripwires[0].outcome", 'must be one of "flag"'],
  [[wire({ outcome: "deny", within: 5 })], "tripwires[0].within", 'Did you mean "withinMs"?'],
  [[wire({ outcome: "deny", runs: 0 })], "tripwires[0].runs", ">=1"],
  [[wire({ outcome: "deny" }), wire({ outcome: "halt" })], "tripwires[1].name", "earlier tripwire"],
])("%j is refused at %s", (tripwires, path, message) => {
  expect(validatePolicy({ tripwires }).faults).toMatchObject([{ path, message: expect.stringContaining(message) }]);
});

test("a window is told exactly", () => {
  expect([3_600_000, 90_000, 1500].map((withinMs) => describeCondition(wire({ outcome: "deny", withinMs })))).toEqual(
    ["1 hour", "90 seconds", "1,500 milliseconds"].map((window) => `2 runs with the outcome deny within ${window}`),
  );
});
