import fc from "fast-check";
import { expect, test } from "vitest";
import { validatePolicyText } from "../judging/validate-policy";
import { describeFault, formatPolicy, POLICY_FORMATS } from "./text";

test.each([
  ["", "The policy is empty"],
  ["# only a comment", "The policy is empty"],
  ["```yaml\nmode: watch\n```", "Remove the Markdown fence"],
  ['// Ours\n{\n"mode": "watch"\n}', "A comment begins with #"],
  ["- mode", "A policy must be an object"],
  ["mode: watch\nmode: enforce", "line 2: This field is given twice"],
  ['{"mode": "watch",\n"mode": "enforce"}', "line 2: This field is given twice"],
  ['{"mode": "watch"', "line 1: Not JSON or YAML"],
  ["mode: watch\n---\nmode: enforce", "only one document"],
  ["budget:\n\tusd: 5", "line 2: YAML does not allow tabs"],
  ["tools:\n  *_read : {}", "needs quotes"],
  ["tools:\n  search:\n", "line 2: tools.search: has no value. Write {}"],
  ["budget:\n  usd: .inf", "not finite"],
  ["tools: &a\n  x: *a", "nests deeper"],
  ["checks:\n  kill_switch: off", "cannot be turned off"],
  ["mode: Watch", 'mode: must be one of "enforce", "watch"'],
  ["\nMAXCYCLES: 4", 'line 2: MAXCYCLES: is not a known field. Did you mean "maxCycles"?'],
  ["tools:\n  pay:\n    approval:\n      voter: [a]", 'approval.voter: is not a known field. Did you mean "voters"?'],
  ["exceptions:\n  - check: injecton", 'line 2: exceptions[0].check: is not a known check. Did you mean "injection"?'],
  ["checks:\n  budgte: flag", 'line 2: checks.budgte: is not a known check. Did you mean "budget"?'],
  ["mode: watch\nchecks:\n  cycle-limit: off", "cannot be turned off"],
])("%j is refused with its cause", (text, cause) => {
  expect(validatePolicyText(text).faults?.map(describeFault).join("\n")).toContain(cause);
});

test("YAML's `off` is the action, and anchors are followed", () => {
  const text = "checks: {budget: off}\ntools:\n  a: &safe {readOnly: true}\n  b: {<<: *safe}\n";
  const tools = { a: { readOnly: true }, b: { readOnly: true } };
  expect(validatePolicyText(text)).toEqual({ document: { checks: { budget: "off" }, tools } });
});

test.each(POLICY_FORMATS)("any tool's name survives being written as %s", (format) => {
  const awkward = fc.constantFrom("*", "no", "1e3", "null", "a: b", "#", "<<", "constructor", " x");
  const name = fc.oneof(awkward, fc.string({ minLength: 1, unit: "grapheme" }));
  fc.assert(
    fc.property(name, (tool) => {
      const document = { tools: { [tool]: {} } };
      expect(validatePolicyText(formatPolicy(document, format))).toEqual({ document });
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a misspelt field is the first fault, ahead of the required one that it leaves missing", () => {
  expect(validatePolicyText("prices: {m: {inptu: 1, output: 2}}").faults?.[0].message).toContain('mean "input"');
});
