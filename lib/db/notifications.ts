import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { CONNECT_WAIT_MS } from "./limits";
import { APPEND_CHANNEL } from "./sql";

const RECONNECT_MS = 500;

/** Calls back when any core commits something urgent, until stopped. Polling covers whatever this misses. */
export async function listenForAppends(databaseUrl: string, onAppend: () => void, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted) {
    const connection = new pg.Client({
      connectionString: databaseUrl,
      connectionTimeoutMillis: CONNECT_WAIT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 5000,
    });
    connection.on("error", () => {}).on("notification", onAppend);
    try {
      await connection.connect();
      await connection.query(`LISTEN ${APPEND_CHANNEL}`);
      await once(connection, "end", { signal: stopped });
    } catch {
      // The poll meets the same fault, and reports it.
    }
    connection.connection.stream.destroy();
    await sleep(RECONNECT_MS, undefined, { signal: stopped }).catch(() => {});
  }
}
