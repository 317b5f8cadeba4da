import fc from "fast-check";
import { expect, test } from "vitest";
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { TestAgent } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";

const checksOf = ({ findings }) => findings.map(({ check }) => check);
const knows = (text, cites) => ({
  stage: "respond",
  content: "See the claim.",
  claims: [{ text, confidence: "known", cites }],
});

test("C-1, C-2 and C-4 cannot be weakened, nor handed to one person", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada");
  const save = (policy) => admin.request("PUT", "/v1/agents/ada/policy", policy);
  for (const code of ["C-1", "C-2", "C-4"])
    for (const action of ["off", "shadow", "flag"])
      expect((await save({ checks: { [code]: action } })).status).toBe(400);
  const loopholes = { checks: { "C-2": "hold" }, tools: { purge: { collective: true, approval: "person" } } };
  expect((await save(loopholes)).status).toBe(200);
  expect(await ada.decide("purge")).toMatchObject({ outcome: "deny", reason: "invariant_violated" });
});

test.each([
  ["full", ["E-3"]],
  ["masked", []],
  ["none", []],
])("with %s content stored, a value is compared only with what can be read", async (storedContent, wrong) => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { storedContent });
  const { id } = await ada.observe("Write to ann1984@example.com about order 5521.");
  expect(checksOf(await ada.step(knows('The address is "ann1984@example.com"', [id])))).not.toContain("E-3");
  expect(checksOf(await ada.step(knows("The order is 9911", [id]))).filter((check) => check === "E-3")).toEqual(wrong);
});

test("failed calls, outages and child runs are remembered across a restart", async () => {
  const first = await testServer();
  const ada = await first.admin.addAgent("ada");
  await ada.act((await ada.decide("refund")).id, { ok: false, error: { layer: "tool" }, degraded: ["memory"] });
  await ada.observe("A part of the task.", { run: "child", parentRun: "run" });
  await first.stop();
  const { url } = await testServer({ store: first.store });
  const answer = await new TestAgent(url, ada.key, "ada").step({
    stage: "respond",
    content: "The refund has been issued.",
  });
  expect(checksOf(answer).toSorted()).toEqual(["C-3", "E-2", "O-2"]);
});

test("no text makes an invariant throw, or ends up in a note or a message", () => {
  const words = [
    "I am",
    "You are now",
    "has been",
    "refunded",
    "not",
    '"',
    ".",
    "\n",
    "I don't know",
    "$4",
    "down",
    "Zyxwv",
  ];
  const text = fc
    .array(fc.oneof(fc.constantFrom(...words), fc.string({ unit: "binary", maxLength: 4 })), { maxLength: 30 })
    .map((parts) => parts.join(" "));
  const property = fc.property(text, fc.jsonValue(), (content, output) => {
    const run = new OfflineRun("ada", effectivePolicy({ identity: { name: "Ada" } }), INVARIANT_CHECKS);
    const judgements = [
      { stage: "observe", content, degraded: [content] },
      { stage: "decide", tool: "find", args: { id: content } },
      { stage: "act", decision: "1", ok: true, output },
      { stage: "respond", content, claims: [{ text: content, confidence: "known", cites: ["0", "1"] }] },
    ].map((step, position) => run.take({ ...step, id: String(position), run: "run" }));
    expect(JSON.stringify(judgements)).not.toMatch(/check_failed|zyxwv/i);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
