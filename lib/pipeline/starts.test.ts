import { expect, test } from "vitest";
import { testServer } from "@/lib/testing/server";

async function setUp() {
  const { admin, core } = await testServer();
  const ada = await admin.addAgent("ada", { tools: { refund: { approval: "person" }, search: {} } });
  async function start(tool, startId) {
    const { outcome, spent } = await ada.decide(tool, { id: tool, startId });
    return spent ? `${outcome}, spent` : outcome;
  }
  return { admin, core, ada, start };
}

test("an approval goes to one of the starts that race for it, and to its retries", async () => {
  const { admin, ada, start } = await setUp();
  const { review } = await ada.decide("refund", { id: "refund", startId: "before the restart" });
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  const race = () => Promise.all(["a", "b", "c"].map((id) => start("refund", id)));
  const outcomes = await race();
  expect(outcomes.toSorted()).toEqual(["deny", "deny", "proceed"]);
  expect(await race()).toEqual(outcomes);
  await ada.act("refund");
  expect(await start("refund", "d")).toBe("deny, spent");
});

test("another start of a call that needed no approval is told that the permit is spent", async () => {
  const { start } = await setUp();
  const outcomes = [await start("search", "a"), await start("search", "b"), await start("search", "a")];
  expect(outcomes).toEqual(["proceed", "proceed, spent", "proceed"]);
});

test("a client that names no start gets its permit again, and another start does not take it over", async () => {
  const { admin, core, ada } = await setUp();
  const send = (instance, startId?) => ada.decide("refund", { id: "refund", instance, startId });
  await admin.ok("POST", `/v1/reviews/${(await send("a")).review}/decision`, { decision: "approve" });
  expect([await send("a"), await send("b")]).toMatchObject([{ outcome: "proceed" }, { outcome: "proceed" }]);
  for (const instance of ["b", "c"]) await ada.decide("search", { id: "search", instance, startId: instance });
  expect(await send("c", "c")).toMatchObject({ outcome: "deny" });
  expect(await core.db.permit.findMany()).toMatchObject([{ instance: "b" }, { instance: "b" }]);
});
