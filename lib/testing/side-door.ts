import Sqlite from "better-sqlite3";
import pg from "pg";
import { onTestFinished } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import type { ScratchStore } from "./databases";

/** Runs SQL on a connection of its own, which stays open until the test ends. */
export async function sideDoor({ databaseUrl, dataFolder }: ScratchStore): Promise<(sql: string) => unknown> {
  if (!databaseUrl) {
    const connection = new Sqlite(storeFile(dataFolder));
    onTestFinished(() => void connection.close());
    return (sql) => connection.exec(sql);
  }
  const client = new pg.Client({ connectionString: databaseUrl });
  await client.connect();
  onTestFinished(() => client.end());
  return (sql) => client.query(sql);
}
