import { expect, test } from "vitest";
import { reapply, withValue } from "./draft";
import { withPatch } from "./patch";

test("clearing a field removes its empty group, but never a tool or the allow-list", () => {
  expect(withValue({ budget: { usd: 1 } }, ["budget", "usd"], undefined)).toEqual({});
  const draft = { tools: { pay: { readOnly: true } } };
  expect(withValue(draft, ["tools", "pay", "readOnly"], undefined)).toEqual({ tools: { pay: {} } });
  expect(withValue(draft, ["tools", "pay"], undefined)).toEqual({ tools: {} });
});

test("a patch for one tool keeps the other tools, and what a glob demanded of it", () => {
  const patch = { tools: { pay_out: { ratePerMinute: 5 } } };
  expect(withPatch({}, {}, patch).tools).toEqual({ "*": {}, pay_out: { ratePerMinute: 5 } });
  expect(withPatch({ tools: { "pay_*": { approval: "person" } } }, {}, patch).tools).toEqual({
    "pay_*": { approval: "person" },
    pay_out: { approval: "person", ratePerMinute: 5 },
  });
  expect(withPatch({ mode: "watch", maxCycles: 3 }, {}, { mode: null })).toEqual({ maxCycles: 3 });
});

test("a patch copies none of the fleet's demands, which would then no longer follow the fleet", () => {
  const fleet = { tools: { "pay_*": { approval: "person", interruptible: false } } };
  expect(withPatch({}, fleet, { tools: { pay_out: { ratePerMinute: 5 } } }).tools).toEqual({
    "pay_*": { interruptible: false },
    pay_out: { interruptible: false, ratePerMinute: 5 },
  });
});

test("a stale draft's changes are made again without undoing the other person's", () => {
  const base = { maxCycles: 10, mode: "watch", budget: { usd: 1 } };
  const draft = { maxCycles: 20, budget: { usd: 1 }, checks: { pii: "deny" } };
  const latest = { maxCycles: 10, mode: "watch", budget: { usd: 2 }, checks: { loop: "off" } };
  expect(reapply(base, draft, latest)).toEqual({
    maxCycles: 20,
    budget: { usd: 2 },
    checks: { loop: "off", pii: "deny" },
  });
});

test("two people's changes to one list are both kept", () => {
  const [a, b, c, d, e] = [..."abcde"].map((name) => ({ name }));
  expect(reapply({ rules: [a, b, c] }, { rules: [b, c, d] }, { rules: [a, b, e] })).toEqual({ rules: [b, d, e] });
  expect(reapply({}, { rules: [a, c] }, { rules: [b, c] })).toEqual({ rules: [a, c, b] });
});

test("a link drafts one rule as shadow: in place, or by an exception if another layer has it", () => {
  const [a, b] = ["a", "b"].map((name) => ({ name, require: "false" }));
  expect(withPatch({ rules: [a, b] }, {}, { shadowRule: "b" })).toEqual({ rules: [a, { ...b, action: "shadow" }] });
  expect(withPatch({}, { rules: [b], exceptions: [{ check: "pii" }] }, { shadowRule: "b" })).toEqual({
    exceptions: [{ check: "pii" }, { check: "rule", code: "b" }],
  });
});
