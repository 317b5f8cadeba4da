import { once } from "node:events";
import { get } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { MAX_READS_PER_CALLER } from "@/lib/features/reader/reader";
import { verifyExport } from "@/lib/ledger/export";
import { testServer } from "@/lib/testing/server";

/** Far more than the sockets between a client and the core hold. */
const [ENTRIES, NOTE] = [24, "é".repeat(500_000)];

test("a download goes at its client's pace, and gives up its turn when the client leaves", async () => {
  const { admin, core, url } = await testServer();
  const { seq: runId } = await (await admin.addAgent("ada")).observe("Hello");
  const entry = { kind: "review.noted", actor: "person:admin", runId, facts: { id: "review" } };
  await core.writer.write((tx) => {
    for (let count = 0; count < ENTRIES; count++) tx.append(entry, { content: { note: NOTE } });
  });
  async function begin(path = "/v1/ledger/export") {
    const request = get(url + path, { headers: { authorization: `Bearer ${admin.secret}` } });
    onTestFinished(() => void request.destroy());
    return (await once(request, "response"))[0].on("error", () => {});
  }
  const [slow, leaver] = await Promise.all(Array.from({ length: MAX_READS_PER_CALLER }, () => begin()));
  let waiting = true;
  const next = begin("/v1/ledger/entries/1/evidence").finally(() => {
    waiting = false;
  });

  const viewer = await admin.addPerson("val", "viewer");
  expect((await viewer.ok("GET", "/v1/ledger/export?format=csv&run=run")).split("\r\n")).toHaveLength(ENTRIES + 3);
  await admin.ok("POST", "/v1/agents/ada/runs/run/erase", { reason: "Asked to" });
  expect(waiting).toBe(true);
  leaver.destroy();
  expect(JSON.parse(await text(await next)).entries).toHaveLength(1);

  // What was erased while the client paused had not been read yet.
  const { erased } = await verifyExport((await text(slow)).split("\n"));
  expect(erased).toBeGreaterThan(0);
  expect(erased).toBeLessThan(ENTRIES);
});
