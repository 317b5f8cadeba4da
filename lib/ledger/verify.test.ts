import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { readHead } from "@/lib/base/db/head";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { exportLedger, verifyExport } from "./export";
import { hashLeaf } from "./merkle";
import { openStore } from "./store";
import { verifyStore } from "./verify-store";

async function ledgerOf(dialect, contents = Array.from({ length: 9 }, (_, index) => `note ${index + 1}`)) {
  const store = await openStore(await scratchStore(dialect));
  onTestFinished(store.close);
  await store.writer.write((tx) => {
    for (const text of contents)
      tx.append({ kind: "step", actor: "agent:ada", runId: 1, outcome: "deny" }, { content: { text } });
  });
  return store;
}

async function linesOf(db) {
  let text = "";
  for await (const part of exportLedger(db)) text += part;
  return text.trimEnd().split("\n");
}

const sql = (text) => (db) => db.$executeRawUnsafe(text);

const TAMPERINGS = [
  [sql(`UPDATE "Entry" SET "leaf" = replace("leaf", 'deny', 'flag') WHERE "seq" IN (5, 7)`), "Entry 5 was changed"],
  [sql(`UPDATE "Entry" SET "leaf" = '{' WHERE "seq" = 5`), "Entry 5 was changed"],
  [sql(`UPDATE "Entry" SET "content" = '{"text":"other"}' WHERE "seq" = 4`), "Entry 4 has content that was changed"],
  [sql(`UPDATE "Entry" SET "content" = NULL, "salt" = NULL WHERE "seq" = 6`), "Entry 6 has lost its content"],
  [sql(`DELETE FROM "Entry" WHERE "seq" = 3`), "Entry 3 was removed"],
  [sql(`DELETE FROM "Entry" WHERE "seq" >= 8`), "Entry 8 was removed"],
  [
    sql(`UPDATE "Entry" SET "leaf" = (SELECT "leaf" FROM "Entry" WHERE "seq" = 8) WHERE "seq" = 2`),
    "Entry 2 was moved",
  ],
  [
    async (db) => {
      const leaf = (await db.entry.findUnique({ where: { seq: 5 } })).leaf.replace("ada", "eve");
      await db.entry.update({
        where: { seq: 5 },
        data: { leaf, actor: "agent:eve", hashes: hashLeaf(leaf).toString("base64") },
      });
    },
    "Entry 5 was changed, together with its hash",
  ],
];

describe.each(DIALECTS)("on %s", (dialect) => {
  test("each kind of tampering is named at its first entry, in the store and in an export", async () => {
    const { db } = await ledgerOf(dialect);
    const original = await db.entry.findMany();
    expect(await verifyExport(await linesOf(db))).toEqual(await verifyStore(db));
    for (const [tamper, message] of TAMPERINGS) {
      await tamper(db);
      await expect(verifyStore(db)).rejects.toThrow(message);
      await expect(verifyExport(await linesOf(db))).rejects.toThrow(message.slice(0, "Entry 5 ".length));
      await db.entry.deleteMany();
      await db.entry.createMany({ data: original });
    }
    await db.entry.update({ where: { seq: 2 }, data: { outcome: "proceed" } });
    await expect(verifyStore(db)).rejects.toThrow("Entry 2 was changed: its outcome differs");
  });
});

test("a checkpoint catches a history that was rewritten or truncated as a whole", async () => {
  const honest = await ledgerOf("sqlite");
  const checkpoints = [await readHead(honest.db)];
  await honest.writer.write((tx) => tx.append({ kind: "test.noted", actor: "system:test" }));
  expect((await verifyStore(honest.db, { checkpoints })).size).toBe(10);
  await expect(verifyStore((await ledgerOf("sqlite")).db, { checkpoints })).rejects.toThrow(
    "rewritten between entries 1 and 9",
  );
  await expect(verifyStore((await ledgerOf("sqlite", ["a", "b"])).db, { checkpoints })).rejects.toThrow("truncated");
});

test("the writer refuses to append to a ledger whose last entry is gone", async () => {
  const location = await scratchStore();
  const first = await openStore(location);
  await first.writer.write((tx) => tx.append({ kind: "test.noted", actor: "system:test" }));
  await first.db.entry.deleteMany();
  await first.close();
  const second = await openStore(location);
  onTestFinished(second.close);
  await expect(second.writer.write(() => {})).rejects.toThrow("do not add up to its root");
});

test("any JSON survives an export, and swapped, dropped or garbled lines never verify", async () => {
  const contents = [
    ...fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 9, numRuns: 150 }),
    JSON.parse('{"__proto__":1,"10":"\\ud800","9":1e21}'),
  ];
  const lines = await linesOf((await ledgerOf("sqlite", contents)).db);
  expect((await verifyExport(lines)).size).toBe(contents.length);
  const short = await linesOf((await ledgerOf("sqlite")).db);
  await fc.assert(
    fc.asyncProperty(fc.nat(8), fc.nat(7), fc.string(), async (at, distance, garbage) => {
      const other = (at + 1 + distance) % short.length;
      for (const bad of [
        short.toSpliced(at, 1),
        short.with(at, short[other]).with(other, short[at]),
        short.with(at, garbage),
      ]) {
        await expect(verifyExport(bad)).rejects.toMatchObject({ name: "LedgerFault" });
      }
    }),
    { seed: 9, numRuns: 50 },
  );
});
