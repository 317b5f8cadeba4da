import { placeholders } from "@/lib/base/lists";
import { insertRows, queryRows } from "./sql";
import type { Db } from "./types";

export async function readSetting(db: Db, name: string): Promise<string | undefined> {
  return (await queryRows<{ value: string }>(db, `SELECT "value" FROM "Setting" WHERE "name" = ?`, name))[0]?.value;
}

/** As they all stood at one moment. */
export async function readSettingsTogether(db: Db, ...names: string[]): Promise<(string | undefined)[]> {
  const sql = `SELECT "name", "value" FROM "Setting" WHERE "name" IN (${placeholders(names)})`;
  const rows = await queryRows<{ name: string; value: string }>(db, sql, ...names);
  return names.map((name) => rows.find((row) => row.name === name)?.value);
}

/** Undefined removes it. */
export async function writeSetting(db: Db, name: string, value: string | undefined): Promise<void> {
  if (value === undefined) await db.setting.deleteMany({ where: { name } });
  else await insertRows(db, "Setting", [{ name, value }], { key: ["name"], update: { value: "replace" } });
}

/** Cores that start together all end up with the value of whichever came first. */
export async function readOrCreateSetting(db: Db, name: string, fresh: string): Promise<string> {
  const existing = await readSetting(db, name);
  if (existing !== undefined) return existing;
  await insertRows(db, "Setting", [{ name, value: fresh }], { key: ["name"], update: {} });
  return (await readSetting(db, name)) ?? fresh;
}
