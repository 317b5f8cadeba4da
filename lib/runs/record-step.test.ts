import { describe, expect, test } from "vitest";
import { verifyStore } from "@/lib/ledger/verify-store";
import { DIALECTS, testServer } from "@/lib/testing/server";

describe.each(DIALECTS)("steps on %s", (dialect) => {
  test("each of the five stages is answered with its position in the ledger", async () => {
    const { admin, core, entries } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const answers = [
      await ada.observe("The customer asks about an order."),
      await ada.step({ stage: "orient", content: "The order has to be looked up.", usage: { tokens: 3e9 } }),
      await ada.decide("lookup", { id: "d1", estimate: { usd: 0.25 } }),
      await ada.act("d1", { output: { status: "shipped" } }),
      await ada.step({ stage: "respond", content: "It is on its way." }),
    ];
    expect(answers.map(({ outcome }) => outcome)).toEqual(Array(5).fill("proceed"));
    const steps = await entries("step");
    expect(steps.map(({ leaf }) => leaf.seq)).toEqual(answers.map(({ seq }) => seq));
    expect(steps[3].leaf).toMatchObject({ stage: "act", tool: "lookup", usage: { microUsd: 250_000 } });
    expect(await core.db.run.findFirst()).toMatchObject({ cycles: 1, steps: 5, spentTokens: 3e9, reservedMicroUsd: 0 });
    expect((await verifyStore(core.db)).size).toBeGreaterThanOrEqual(answers[4].seq);
  });
});
