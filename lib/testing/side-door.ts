import Sqlite from "better-sqlite3";
import pg from "pg";
import { onTestFinished, vi } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import type { ScratchStore } from "./databases";

const LOCK_WAIT_MS = 30_000;

/** Runs SQL on a connection of its own, which stays open until the test ends. */
export async function sideDoor({ databaseUrl, dataFolder }: ScratchStore): Promise<(sql: string) => Promise<unknown>> {
  if (!databaseUrl) {
    // A core in this process needs this thread to end its transaction, so the wait for its lock must not block.
    const connection = new Sqlite(storeFile(dataFolder), { timeout: 0 });
    onTestFinished(() => void connection.close());
    return (sql) => vi.waitFor(() => connection.exec(sql), { timeout: LOCK_WAIT_MS, interval: 2 });
  }
  const client = new pg.Client({ connectionString: databaseUrl });
  await client.connect();
  onTestFinished(() => client.end());
  return (sql) => client.query(sql);
}
