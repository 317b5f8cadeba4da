import { insertRows } from "./rows";
import { among, sql, TABLES } from "./sql";
import type { Db } from "./types";

/** As they all stood at one moment. */
export async function readSettingsTogether(db: Db, ...names: string[]): Promise<(string | undefined)[]> {
  const rows = await sql`SELECT * FROM "Setting" WHERE "name" ${among(names)}`.rows(db, TABLES.Setting);
  return names.map((name) => rows.find((row) => row.name === name)?.value);
}

export const readSetting = async (db: Db, name: string): Promise<string | undefined> =>
  (await readSettingsTogether(db, name))[0];

/** By the rest of their names. The prefix is ours, and has no wildcard. */
export async function readSettingsUnder(db: Db, prefix: string): Promise<Map<string, string>> {
  const rows = await sql`SELECT * FROM "Setting" WHERE "name" LIKE ${`${prefix}%`}`.rows(db, TABLES.Setting);
  return new Map(rows.map(({ name, value }) => [name.slice(prefix.length), value]));
}

/** Undefined removes it. */
export async function writeSetting(db: Db, name: string, value: string | undefined): Promise<void> {
  if (value === undefined) await db.setting.deleteMany({ where: { name } });
  else await insertRows(db, "Setting", [{ name, value }], { key: ["name"], replace: ["value"] });
}

/** Cores that start together all end up with the value of whichever came first. */
export async function readOrCreateSetting(db: Db, name: string, fresh: string): Promise<string> {
  const existing = await readSetting(db, name);
  if (existing !== undefined) return existing;
  await insertRows(db, "Setting", [{ name, value: fresh }], { key: ["name"] });
  return (await readSetting(db, name)) ?? fresh;
}
