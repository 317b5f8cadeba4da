import { expect, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { MAX_RUNS_HALTED_AT_ONCE } from "./halt-runs";

async function flaggedIn(runs: string[]) {
  const { admin, clock } = await testServer();
  const ada = await admin.addAgent("ada", { tools: { lookup: {} }, checks: { "allow-list": "flag" } });
  const [{ review }] = await Promise.all(runs.map((run) => ada.decide("wipe", { run })));
  const haltRuns = () => admin.ok("POST", `/v1/reviews/${review}/halts`, { reason: "It wipes" });
  const outcomeIn = async (run: string) => (await ada.decide("lookup", { run })).outcome;
  return { admin, clock, haltRuns, outcomeIn };
}

const namesOf = (halted) => halted.map(({ run }) => run).sort();

test("halting a flag's runs stops each of them, once, and no other", async () => {
  const { haltRuns, outcomeIn } = await flaggedIn(["old", "live", "live"]);
  const report = await haltRuns();
  expect(namesOf(report.halted)).toEqual(["live", "old"]);
  expect(report).toMatchObject({ alreadyHalted: 0, failed: [], left: 0 });
  expect(await Promise.all(["old", "live", "other"].map(outcomeIn))).toEqual(["halt", "halt", "proceed"]);
  expect(await haltRuns()).toEqual({ halted: [], alreadyHalted: 2, failed: [], left: 0 });
});

test("the runs stay halted when a wider halt is released", async () => {
  const { admin, haltRuns, outcomeIn } = await flaggedIn(["old", "live"]);
  const wider = await admin.halt();
  await haltRuns();
  await admin.release(wider.id);
  expect(await outcomeIn("live")).toBe("halt");
});

test("of too many runs, the latest to act go first, and the rest are reported as left", async () => {
  const names = Array.from({ length: MAX_RUNS_HALTED_AT_ONCE + 2 }, (_, n) => `run ${n}`);
  const { haltRuns, outcomeIn } = await flaggedIn(names);
  await outcomeIn("run 0");
  const first = await haltRuns();
  expect([first.halted[0].run, first.halted.length, first.left]).toEqual(["run 0", MAX_RUNS_HALTED_AT_ONCE, 2]);
  const second = await haltRuns();
  expect(namesOf([...first.halted, ...second.halted])).toEqual(names.toSorted());
  expect(second.left).toBe(0);
});
