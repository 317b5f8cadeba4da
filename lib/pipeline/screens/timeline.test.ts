import { expect, test } from "vitest";
import { findById, listFindings } from "@/lib/features/runs/queries";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { listRuns } from "./run-list";
import { ENTRIES_PER_TIMELINE, readTimeline } from "./timeline";

const shapeOf = ({ cycles }) =>
  cycles.map(({ number, items }) => [number, ...items.flatMap(({ step }) => step?.leaf.step ?? [])]);

test.each(DIALECTS)("on %s, a run reads cycle by cycle, with each act beside its decision", async (dialect) => {
  const { admin, core } = await testServer({ dialect });
  const ada = await admin.addAgent("ada", { tools: { search: {} } });
  const first = await ada.observe("Find two things.", { id: "o1" });
  for (const id of ["d1", "d2"]) await ada.decide("search", { id, args: { id } });
  for (const id of ["2", "1"]) await ada.act(`d${id}`, { id: `a${id}` });
  await ada.step({ id: "r1", stage: "respond", content: "Here they are." });
  const halted = await ada.decide("purge", { run: "run-100%" });

  expect(shapeOf(await readTimeline(core.db, { id: first.seq }))).toEqual([
    [1, "o1", "d1", "a1"],
    [2, "d2", "a2"],
    [null, "r1"],
  ]);
  expect((await listRuns(core.db, { state: "halted" })).rows).toMatchObject([{ name: "run-100%" }]);
  expect((await findById(core.db, "run-1")).runs).toMatchObject([{ id: halted.seq }]);
  expect((await listFindings(core.db, { check: "allow-list" })).rows).toMatchObject([
    { seq: halted.seq, finding: { action: "halt" } },
  ]);
});

test("a long run pages, and keeps numbering its cycles", async () => {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { maxCycles: 1000 });
  const count = ENTRIES_PER_TIMELINE + 30;
  const seqs = (await Promise.all(Array.from({ length: count }, (_, n) => ada.decide("search", { args: { n } })))).map(
    ({ seq }) => seq,
  );
  const id = Math.min(...seqs);
  const first = await readTimeline(core.db, { id });
  const second = await readTimeline(core.db, { id, after: first.next });
  expect([...first.cycles, ...second.cycles].map(({ number }) => number)).toEqual(
    Array.from({ length: count }, (_, n) => n + 1),
  );
  expect((await readTimeline(core.db, { id, step: Math.max(...seqs) })).cycles.at(-1).number).toBe(count);
});
