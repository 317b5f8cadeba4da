import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyCases } from "@/lib/formats/policy-cases";
import { runCli } from "@/lib/testing/processes";
import { scratchStore } from "@/lib/testing/server";

async function fileOf(name, text) {
  const path = join((await scratchStore()).dataFolder, name);
  writeFileSync(path, text);
  return path;
}

const POLICY = `mode: watch
tools: { refund: {}, get_order: {}, purge: { approval: person } }
rules:
  - { name: delivered, tools: [refund], require: "calls.exists(c, c.tool == 'get_order' && c.output.status == 'delivered')" }
  - { name: context, tools: [purge], require: "user == 'yes' && 'eu' in agent.tags && now.getFullYear() == 2030" }
  - { name: asked, ask: Is it wise? }
`;
const CASES = `cases:
  - name: a delivered order
    calls: [{ tool: get_order, output: '{"status": "delivered"}' }]
    tool: refund
    args: { order: W5918442 }
    expect: Proceed
  - { name: no look-up, tool: refund, expect: deny, breaks: [delivered] }
  - { name: all that a rule sees, tool: purge, user: yes, agent: { tags: [eu] }, now: 2030-06-01, expect: hold }
`;
const WRONG = `cases:
  - { name: pending, calls: [{ tool: get_order, output: { status: pending } }], tool: refund, expect: proceed, breaks: [] }
`;

test("policy test passes what holds, and explains what does not", async () => {
  const [policy, cases] = [await fileOf("policy.yaml", POLICY), await fileOf("cases.yaml", CASES)];
  const passed = await runCli(["policy", "test", policy, cases]);
  expect(passed).toMatchObject({ code: 0, stdout: expect.stringContaining("3 cases passed, and none failed.") });
  expect(passed.stderr).toMatch(/no case breaks these rules: context\.\n.*left out: asked\./);

  const { code, stdout } = await runCli(["policy", "test", policy, cases, await fileOf("wrong.yaml", WRONG)]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAIL {2}pending \(.*wrong\.yaml, line 2\)\n +Expected proceed, and got deny\./);
  expect(stdout).toContain("Expected it to break no rule, and it broke delivered.");
  expect(stdout).toMatch(/status is "pending"/);
});

test("an audit says once that it cannot tell for a rule in plain words, and fails no run for it", async () => {
  const policy = await fileOf("policy.yaml", "rules: [{ name: asked, ask: Is it wise?, stages: [observe] }]");
  const run = await fileOf("run.json", JSON.stringify({ messages: [{ role: "user", content: "Hello there" }] }));
  const { code, stderr } = await runCli(["audit", run, "--policy", policy]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("cannot tell whether these rules were kept: asked.")]);
});

test.each([
  ["", "There are no cases"],
  ["- { name: a, tool: b, expect: deny }", "List them under `cases`"],
  ["cases: []", "at least one case"],
  [
    "cases:\n  - { name: a, tool: b, expected: deny }",
    'line 2: cases[0].expected: is not a known field. Did you mean "expect"?',
  ],
  ["cases:\n  - { name: a, tool: b, expect: allow }", 'must be one of "proceed"'],
  ["cases:\n  - { name: a, tool: b, expect: deny, now: 01/02/2030 }", "now: must be a time such as"],
])("the cases %j are refused", async (text, message) => {
  await expect(readPolicyCases(await fileOf("cases.yaml", text))).rejects.toThrow(message);
});
