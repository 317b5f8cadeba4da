import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { connect } from "./connect";
import { migrate } from "./migrate";
import { insertRows } from "./rows";
import { among, andEqual, holdsText, sql, TABLES } from "./sql";

const AWKWARD = [
  "it's",
  'a "quote"',
  "back\\slash",
  "a,{b}",
  "NULL",
  "what?",
  "$1",
  "50%_",
  "two\nlines",
  "日本語",
  "",
];

describe.each(DIALECTS)("on %s", (dialect) => {
  async function open() {
    const location = await scratchStore(dialect);
    await migrate(location);
    const db = await connect(location, "write");
    onTestFinished(() => db.$disconnect());
    return db;
  }

  test("text stays text, alone or in a list of any length", async () => {
    const db = await open();
    await insertRows(
      db,
      "Memo",
      AWKWARD.map((key, expiresAt) => ({ key, value: key, expiresAt })),
    );
    const where = (condition) => sql`SELECT "key" FROM "Memo" WHERE ${condition} ORDER BY "expiresAt"`.texts(db);
    for (const key of AWKWARD) expect(await where(sql`1 = 1 ${andEqual({ key, value: undefined })}`)).toEqual([key]);
    for (let length = 0; length <= AWKWARD.length; length++) {
      const some = AWKWARD.slice(0, length);
      expect(await where(sql`"key" ${among(some)}`)).toEqual(some);
      expect(await where(sql`"expiresAt" ${among([...some.keys()])}`)).toEqual(some);
    }
    const more = Array.from({ length: 70_000 }, (_, at) => at + 1);
    expect(await sql`SELECT COUNT(*) FROM "Memo" WHERE "expiresAt" ${among(more)}`.count(db)).toBe(AWKWARD.length - 1);
    expect(await where(holdsText("value", "%_"))).toEqual(["50%_"]);
    expect(await where(holdsText("value", "K\\S"))).toEqual(["back\\slash"]);
  });

  test("a row that does not fit its schema is refused, with the column's name", async () => {
    const db = await open();
    const head = sql`SELECT * FROM "LedgerHead"`;
    expect(await head.rows(db, TABLES.LedgerHead)).toEqual(await db.ledgerHead.findMany());
    await expect(head.rows(db, z.object({ root: z.number() }))).rejects.toThrow(/wrong shape.*root/);
    await expect(head.rows(db, z.object({ sise: z.number() }))).rejects.toThrow(/wrong shape.*sise/);
    await expect(sql`SELECT "root" FROM "LedgerHead"`.numbers(db)).rejects.toThrow(/wrong shape/);
  });
});
