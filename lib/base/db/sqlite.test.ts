// One test for each way in which Prisma's own adapter loses acknowledged writes.
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { scratchStore } from "@/lib/testing/server";
import { connect } from "./connect";
import { storeFile } from "./location";
import { migrate } from "./migrate";

async function open() {
  const store = await scratchStore();
  await migrate(store);
  const db = await connect(store, "write");
  const other = new Database(storeFile(store.dataFolder), { timeout: 0 });
  onTestFinished(() => db.$disconnect().finally(() => other.close()));
  return { db, other };
}

test("a plain write does not join a transaction that then rolls back", async () => {
  const { db } = await open();
  let plain;
  const doomed = db.$write(async (tx) => {
    await tx.setting.create({ data: { name: "doomed", value: "" } });
    plain = db.setting.create({ data: { name: "plain", value: "" } }).then();
    await sleep(20);
    throw new Error("rolled back");
  });
  await expect(doomed).rejects.toThrow("rolled back");
  await plain;
  expect((await db.setting.findMany()).map(({ name }) => name)).toEqual(["plain"]);
});

test("every commit is synced", async () => {
  const { db } = await open();
  const FULL = 2n;
  expect(await db.$queryRawUnsafe("PRAGMA synchronous")).toEqual([{ synchronous: FULL }]);
  expect(await db.$queryRawUnsafe("PRAGMA journal_mode")).toEqual([{ journal_mode: "wal" }]);
});

test("a transaction holds the write lock from its start", async () => {
  const { db, other } = await open();
  await db.$write(async (tx) => {
    await tx.setting.count();
    expect(() => other.exec(`INSERT INTO "Setting" VALUES ('other', '')`)).toThrow("locked");
    await tx.setting.create({ data: { name: "mine", value: "" } });
  });
  expect(await db.setting.count()).toBe(1);
});

test("waiting for another writer's lock blocks neither the thread nor reads", async () => {
  const { db, other } = await open();
  other.exec("BEGIN IMMEDIATE");
  const waiting = db.$write((tx) => tx.setting.create({ data: { name: "later", value: "" } }));
  expect(await db.setting.count()).toBe(0);
  await sleep(10);
  other.exec("COMMIT");
  await waiting;
  expect(await db.setting.count()).toBe(1);
});

test("closing ends a transaction that began too late, and frees the lock", async () => {
  const { db, other } = await open();
  const late = db.$write(async (tx) => {
    await tx.setting.create({ data: { name: "late", value: "" } });
    await db.$disconnect();
  });
  await expect(late).rejects.toThrow("closed");
  expect(other.exec("BEGIN IMMEDIATE").prepare(`SELECT * FROM "Setting"`).all()).toEqual([]);
});
