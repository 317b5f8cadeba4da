import { describe, expect, onTestFinished, test } from "vitest";
import { conflict } from "@/lib/common/problem";
import { readSetting, writeSetting } from "@/lib/db/settings";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { openStore } from "./store";
import { verifyStore } from "./verify-store";

const note = (tx) => tx.append({ kind: "test.noted", actor: "system:test" }).seq;
const entries = { changedBy: () => true, load: (db) => db.entry.count() };

/** The first has committed, so it believes that it knows the head. */
async function twoWriters() {
  const location = await scratchStore("postgresql");
  const [own, other] = [await openStore(location), await openStore(location)];
  onTestFinished(() => Promise.all([own.close(), other.close()]).then(() => {}));
  await own.writer.write(note);
  await own.writer.view(entries);
  const tries = [];
  const repeatable = (operation) =>
    own.writer.writeGrouped("lane", (tx) => tries.push(tx.nextSeq) && operation(tx), 0, { repeatable: true });
  return { own, other, tries, repeatable };
}

describe.runIf(DIALECTS.includes("postgresql"))("on a presumed head", () => {
  test("a right guess runs once", async () => {
    const { own, tries, repeatable } = await twoWriters();
    expect([await repeatable(note), await repeatable(note), tries]).toEqual([2, 3, [2, 3]]);
    expect((await verifyStore(own.db)).size).toBe(3);
  });

  test.each([
    ["reads nothing", () => {}],
    ["reads by SQL", (tx) => readSetting(tx.db, "none")],
    ["reads through Prisma", (tx) => tx.db.setting.count()],
    ["changes a row by SQL", (tx) => writeSetting(tx.db, `try ${tx.nextSeq}`, "")],
    [
      "changes a row through Prisma",
      (tx) => tx.db.setting.createMany({ data: { name: `try ${tx.nextSeq}`, value: "" } }),
    ],
  ])("a wrong guess leaves nothing, and is made good, for an operation that %s", async (_, work) => {
    const { own, other, tries, repeatable } = await twoWriters();
    await other.writer.write(note);
    const seq = await repeatable(async (tx) => {
      await work(tx);
      return note(tx);
    });
    expect([seq, tries, await readSetting(own.db, "try 2")]).toEqual([3, [2, 3], undefined]);
    expect([(await verifyStore(own.db)).size, own.writer.failure]).toEqual([3, undefined]);
  });

  test("neither an answer nor a refusal that appends nothing is given on stale state", async () => {
    for (const refuses of [false, true]) {
      const { other, repeatable } = await twoWriters();
      await other.writer.write(note);
      const seen = await repeatable(async (tx) => {
        const count = await tx.view(entries);
        if (refuses && count === 1) throw conflict("stale", "Only one entry.");
        return count;
      });
      expect(seen).toBe(2);
    }
  });

  test("a verdict never waits for the lock: it is reached again once the lock is free", async () => {
    const { other, tries, repeatable } = await twoWriters();
    let answer: Promise<number> | undefined;
    await other.writer.write(async () => {
      answer = repeatable(note);
      await expect.poll(() => tries.length).toBe(1);
      const waiting = `SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()`;
      await expect.poll(() => other.db.$statements.run(waiting, [])).toHaveLength(1);
    });
    expect([await answer, tries]).toEqual([2, [2, 2]]);
  });

  test("after a wrong guess, the writer asks first", async () => {
    const { other, tries, repeatable } = await twoWriters();
    for (let round = 0; round < 2; round++) {
      await other.writer.write(note);
      await repeatable(note);
    }
    expect(tries).toEqual([2, 3, 5]);
  });
});
