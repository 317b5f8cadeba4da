import { describe, expect, onTestFinished, test } from "vitest";
import { conflict } from "@/lib/base/problem";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { openStore } from "./store";
import { verifyStore } from "./verify-store";
import { MAX_QUEUED_PER_LANE } from "./write-queue";

const note = (tx) => tx.append({ kind: "test.noted", actor: "system:test" }).seq;

async function open(location) {
  const store = await openStore(location);
  onTestFinished(store.close);
  return store;
}

describe.each(DIALECTS)("the writer on %s", (dialect) => {
  test("a refusal or a bug fails only its own operation, and leaves nothing behind", async () => {
    const { writer, db } = await open(await scratchStore(dialect));
    const results = await Promise.allSettled([
      writer.writeGrouped("a", note),
      writer.writeGrouped("a", () => Promise.reject(conflict("refused", "No."))),
      writer.writeGrouped("a", (tx) => note(tx).missing.field),
      writer.writeGrouped("a", note),
    ]);
    expect(results.map((result) => result.value ?? result.reason.name)).toEqual([1, "Problem", "TypeError", 2]);
    expect((await verifyStore(db)).size).toBe(2);
  });

  test("two writers never fork the ledger, and each sees what the other changed", async () => {
    const location = await scratchStore(dialect);
    const stores = [await open(location), await open(location)];
    const counted = { changedBy: () => true, load: (db) => db.entry.count() };
    const seen = await Promise.all(
      Array.from({ length: 60 }, (_, index) =>
        stores[index % 2].writer.write(async (tx) => [await tx.view(counted), note(tx)]),
      ),
    );
    expect(seen.filter(([before, seq]) => seq !== before + 1)).toEqual([]);
    expect((await verifyStore(stores[0].db)).size).toBe(60);
  });
});

test("operations that arrive together share a commit, an urgent one goes first, and a flood starves nobody", async () => {
  const { writer } = await open(await scratchStore());
  const commits = new Set();
  const grouped = (tx) => commits.add(tx) && note(tx);
  const flood = Array.from({ length: MAX_QUEUED_PER_LANE }, () => writer.writeGrouped("flood", grouped));
  const overflow = writer.writeGrouped("flood", grouped);
  const [quiet, urgent] = [writer.writeGrouped("quiet", grouped), writer.write(note, { urgent: true })];
  await expect(overflow).rejects.toMatchObject({ status: 503, code: "overloaded" });
  expect([await urgent, await quiet]).toEqual([1, 3]);
  await Promise.all(flood);
  expect(commits.size).toBeLessThan(20);
});
