import { expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { ALLOWANCES } from "./refused-content";

const text = (kib: number) => "Some words here. ".repeat(kib * 60);

test("a halted agent's steps are all recorded and answered, and only the first keep their content", async () => {
  const { core, admin, entries } = await testServer();
  const [ada, bob] = [await admin.addAgent("ada"), await admin.addAgent("bob")];
  const permit = await ada.decide("look");
  const halt = await admin.halt();
  const storedAt = async ({ seq }) => (await core.db.entry.findUniqueOrThrow({ where: { seq } })).content;

  const tooLarge = await ada.observe(text(300));
  const steps = Array.from({ length: ALLOWANCES.refused.steps + 10 }, (_, n) => ({
    ...{ id: `s${n}`, run: `run-${n}`, stage: "decide", tool: "pay" },
    ...{ args: { note: text(1) }, options: Array(100).fill("An option") },
  }));
  const { answers } = await ada.ok("POST", "/v1/steps", { steps });
  expect(answers).toMatchObject(steps.map(() => ({ outcome: "halt", reason: "kill_switch", halt: { id: halt.id } })));
  const sizes = await Promise.all([...answers, tooLarge].map(async (answer) => (await storedAt(answer)).length));
  expect(sizes.filter((size) => size > 1000)).toHaveLength(ALLOWANCES.refused.steps);
  expect(sizes.filter((size) => size < 200)).toHaveLength(11);

  // Acts say what happened, and another agent has an allowance of its own.
  const whole = [
    await ada.act(permit.id, { output: text(10) }),
    await ada.step({ stage: "act", tool: "pay", args: {}, ok: true, output: text(10) }),
    await bob.observe(text(10)),
  ];
  for (const answer of whole) expect(await storedAt(answer)).toContain(text(10));

  const stubbed = steps[sizes.findIndex((size) => size < 200)];
  const first = answers[steps.indexOf(stubbed)];
  await admin.release(halt.id);
  const recorded = (await entries("step")).length;
  expect(await ada.step(stubbed)).toMatchObject({ outcome: "halt", seq: first.seq, message: first.message });
  expect((await ada.request("POST", "/v1/steps", { ...stubbed, args: {} })).status).toBe(409);
  expect(await entries("step")).toHaveLength(recorded);
});

test("a run that a check halted has an allowance too, and so have acts with no permit", async () => {
  const { admin, entries } = await testServer();
  const ada = await admin.addAgent("ada", { tools: { look: {} } });
  expect((await ada.decide("pay")).outcome).toBe("halt");
  const act = { stage: "act", tool: "pay", args: {}, ok: true };
  const allowance = { ...ALLOWANCES.acts };
  onTestFinished(() => Object.assign(ALLOWANCES.acts, allowance));
  ALLOWANCES.acts.steps = 1;
  await ada.observe(text(300));
  for (const output of [text(10), text(10), "Paid."]) await ada.step({ ...act, output });
  const [, ...later] = await entries("step");
  expect(later.map(({ content }) => content.step.storedAs)).toEqual(["none", undefined, "none", undefined]);
  expect(later[2].leaf).toMatchObject({ tool: "pay", facts: { ok: true } });
  expect(later[2].leaf.findings).toContainEqual(expect.objectContaining({ code: "no_permit" }));
});
