import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/base/time";
import { TestAgent } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";

describe.each(ROUTINE_DIALECTS)("usage on %s", (dialect) => {
  /** Two cores on one store, at noon, so that no test meets midnight by chance. */
  async function twoCores(policy: object) {
    const clock = { offsetMs: DAY_MS + 12 * HOUR_MS - (Date.now() % DAY_MS) };
    const first = await testServer({ dialect, clock });
    const second = await testServer({ store: first.store, clock });
    const ada = await first.admin.addAgent("ada", policy);
    await second.core.writer.catchUp();
    const agents = [ada, new TestAgent(second.url, ada.key, "ada")];
    let runs = 0;
    const race = async (count: number, tool: string, fields = {}) => {
      const answers = await Promise.all(
        Array.from({ length: count }, (_, n) => agents[n % 2].decide(tool, { run: `run ${runs++}`, ...fields })),
      );
      return answers.filter(({ outcome }) => outcome === "proceed").length;
    };
    const restarted = async () => {
      await Promise.all([first.stop(), second.stop()]);
      const { url } = await testServer({ store: first.store, clock });
      return agents.fill(new TestAgent(url, ada.key, "ada"))[0];
    };
    return { ...first, ada, race, restarted };
  }

  test("a rate limit holds in a race, across cores and a restart", async () => {
    const { clock, race, restarted } = await twoCores({
      ratePerMinute: 8,
      tools: { refund: { ratePerMinute: 5 }, "*": {} },
    });
    expect(await race(20, "refund")).toBe(5);
    expect(await race(20, "search")).toBe(3);
    const ada = await restarted();
    expect(await ada.decide("refund")).toMatchObject({ outcome: "deny", reason: "decision_rejected" });
    clock.offsetMs += MINUTE_MS;
    expect(await race(20, "refund")).toBe(5);
  });

  test("a daily budget holds in a race, across cores and a restart, until midnight", async () => {
    const { clock, race, restarted } = await twoCores({ dailyBudget: { usd: 1 } });
    const estimate = { usd: 0.15 };
    expect(await race(20, "search", { estimate })).toBe(6);
    const ada = await restarted();
    expect(await ada.decide("search", { estimate })).toMatchObject({ outcome: "halt", reason: "budget_exhausted" });
    clock.offsetMs += 12 * HOUR_MS;
    expect(await race(20, "search", { estimate })).toBe(6);
  });

  test("a budget that is set at noon counts what was really used that morning", async () => {
    const { admin, ada, race } = await twoCores({ maxCycles: 9 });
    await ada.decide("search", { id: "d1", estimate: { tokens: 900 } });
    await ada.act("d1", { usage: { tokens: 70 } });
    await admin.ok("PUT", "/v1/agents/ada/policy", { dailyBudget: { tokens: 100 } });
    expect(await race(6, "search", { estimate: { tokens: 10 } })).toBe(3);
  });
});

test("a step that is sent again counts once, and old permits are swept away", async () => {
  const { admin, core, clock } = await testServer();
  const ada = await admin.addAgent("ada", { ratePerMinute: 2 });
  for (const id of ["d1", "d1", "d1", "d2"]) expect((await ada.decide("search", { id })).outcome).toBe("proceed");
  clock.offsetMs += 3 * MINUTE_MS;
  await ada.decide("search");
  expect(await core.db.ratedPermit.count()).toBe(1);
});

test("a clock that is set back neither lifts a rate limit nor prolongs it", async () => {
  const { admin, clock } = await testServer();
  const ada = await admin.addAgent("ada", { ratePerMinute: 1 });
  const outcomes = [];
  for (const jumpMs of [0, -HOUR_MS, MINUTE_MS]) {
    clock.offsetMs += jumpMs;
    outcomes.push((await ada.decide("search")).outcome);
  }
  expect(outcomes).toEqual(["proceed", "deny", "proceed"]);
});

test.each(["budget", "dailyBudget"])("a read-only act is judged against %s, and still charged", async (setting) => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { [setting]: { usd: 1 }, tools: { search: { readOnly: true } } });
  const answer = await ada.step({ stage: "act", tool: "search", args: {}, ok: true, usage: { usd: 5 } });
  expect(answer).toMatchObject({ outcome: "halt", reason: "budget_exhausted" });
  expect(await core.db.run.findFirst()).toMatchObject({ spentMicroUsd: 5e6 });
});

test("a read-only act counts against a rate limit", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", { tools: { search: { readOnly: true, ratePerMinute: 2 } } });
  const outcomes = [];
  for (const page of [1, 2, 3])
    outcomes.push((await ada.step({ stage: "act", tool: "search", args: { page }, ok: true })).outcome);
  expect(outcomes).toEqual(["proceed", "proceed", "deny"]);
  expect((await ada.decide("search")).outcome).toBe("deny");
});
