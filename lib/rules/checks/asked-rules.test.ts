import { expect, test } from "vitest";
import { mayStopReading, mayStopText } from "../judging/may-stop-text";
import { OfflineRun } from "../judging/offline-run";
import { validatePolicy } from "../judging/validate-policy";
import { effectivePolicy } from "../policy/effective";

const ask = "Has the customer agreed?";

test.each([
  [{}, "require", "unless the rule has `ask`"],
  [{ ask, require: "true" }, "ask", "Write two rules"],
  [{ require: "true", stages: ["respond"] }, "stages", "only for a rule with `ask`"],
  [{ ask, tools: ["refund"], stages: ["respond"] }, "tools", "has no effect"],
  [{ ask, timeoutMs: 60_000 }, "timeoutMs", "20000"],
])("the rule %j is refused", (rule, field, message) => {
  const { faults } = validatePolicy({ rules: [{ name: "a", ...rule }] });
  expect(faults).toMatchObject([{ path: `rules[0].${field}`, message: expect.stringContaining(message) }]);
});

test("with no server to ask a model, the rule is broken and says why", () => {
  const run = new OfflineRun("ada", effectivePolicy({ rules: [{ name: "agreed", tools: ["refund"], ask }] }));
  const call = (tool) => run.take({ id: tool, run: "run", stage: "decide", tool, args: {} });
  expect(call("search").outcome).toBe("proceed");
  expect(call("refund").findings).toMatchObject([
    { code: "agreed", action: "deny", explanation: { part: ask, why: expect.stringContaining("No model was asked") } },
  ]);
});

test("text is held back only for a rule that judges its stage and could stop it", () => {
  const rules = [
    {},
    { stages: ["respond"] },
    { stages: ["observe"] },
    { stages: ["observe", "respond"], action: "flag" },
  ];
  const policies = rules.map((rule) => effectivePolicy({ rules: [{ name: "a", ask, ...rule }] }));
  expect(policies.map(mayStopText)).toEqual([false, true, false, false]);
  expect(policies.map(mayStopReading)).toEqual([false, false, true, false]);
});
