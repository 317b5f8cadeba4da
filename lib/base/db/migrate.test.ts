import { statSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { connect } from "./connect";
import { storeFile } from "./location";
import { migrate } from "./migrate";
import { migratePostgresql } from "./migrate-postgresql";
import { migrateSqlite } from "./migrate-sqlite";
import { readMigrations } from "./migrations";
import { insertRows } from "./rows";

describe.each(DIALECTS)("on %s", (dialect) => {
  async function migrated() {
    const store = await scratchStore(dialect);
    const applied = await Promise.all([migrate(store), migrate(store), migrate(store)]);
    const db = await connect(store, "write");
    onTestFinished(() => db.$disconnect());
    return { store, db, applied };
  }

  test("cores that start together apply each migration once, and every model can then be read", async () => {
    const { applied, db } = await migrated();
    expect(applied.flat()).toEqual(readMigrations(dialect).map(({ name }) => name));
    const models = Object.keys(db).filter((name) => db[name]?.findFirst);
    expect(models).toContain("entry");
    for (const model of models) await db[model].findFirst();
  });

  test("an upstream from before they had names takes its protocol as one, and serves all as before", async () => {
    const store = await scratchStore(dialect);
    const [first] = readMigrations(dialect);
    const row = `INSERT INTO "Upstream" VALUES ('anthropic', 'https://example.org', 'ours', 'sealed', 1, 'ada');`;
    const released = [{ ...first, sql: first.sql + row }];
    await (store.databaseUrl
      ? migratePostgresql(store.databaseUrl, released)
      : migrateSqlite(store.dataFolder, released));
    await migrate(store);
    const db = await connect(store, "read");
    onTestFinished(() => db.$disconnect());
    const kept = { protocol: "anthropic", baseUrl: "https://example.org", provider: "ours", sealedKey: "sealed" };
    expect(await db.upstream.findMany()).toMatchObject([{ name: "anthropic", models: "[]", tags: "[]", ...kept }]);
  });

  test("a store from a newer version is refused", async () => {
    const { store, db } = await migrated();
    await db.$executeRawUnsafe(`INSERT INTO "_Migration" VALUES ('99990101000000-future')`);
    await expect(migrate(store)).rejects.toMatchObject({
      code: "store_too_new",
      message: expect.stringContaining("newer version"),
    });
  });

  test("integers are exact up to 2^53, and awkward text survives a bulk insert", async () => {
    const { db } = await migrated();
    const agent = { name: `'"\\u0000 \\ ?$1 😀`, tags: "123", createdAt: Number.MAX_SAFE_INTEGER, createdBy: "[]" };
    await insertRows(db, "Agent", [agent]);
    expect(await db.agent.findMany({ where: { createdAt: { gt: 2 ** 40 } } })).toEqual([{ ...agent, retiredAt: null }]);
  });

  test("the dashboard's connection cannot write", async () => {
    const reader = await connect((await migrated()).store, "read");
    onTestFinished(() => reader.$disconnect());
    await expect(reader.setting.create({ data: { name: "no", value: "" } })).rejects.toThrow(/read-?only/);
  });
});

test("rebuilding a SQLite table keeps its children, and a failed migration changes nothing", async () => {
  const { dataFolder } = await scratchStore();
  const base = readMigrations("sqlite");
  const family = `CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE c (p INTEGER REFERENCES p (id) ON DELETE CASCADE);
    INSERT INTO p VALUES (1); INSERT INTO c VALUES (1);`;
  const rebuild =
    "CREATE TABLE fresh (id INTEGER PRIMARY KEY); INSERT INTO fresh SELECT * FROM p; DROP TABLE p; ALTER TABLE fresh RENAME TO p;";
  const good = [...base, { name: "a", sql: family }, { name: "b", sql: rebuild }];
  migrateSqlite(dataFolder, good);
  expect(() => migrateSqlite(dataFolder, [...good, { name: "c", sql: "DELETE FROM p" }])).toThrow("break a reference");
  const connection = new Database(storeFile(dataFolder));
  onTestFinished(() => connection.close());
  expect(connection.prepare("SELECT count(*) FROM c JOIN p ON p.id = c.p").pluck().get()).toBe(1);
  expect(statSync(storeFile(dataFolder)).mode & 0o077).toBe(0);
});
