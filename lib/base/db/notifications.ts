import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { APPEND_CHANNEL } from "./head";
import { Connection, findServer } from "./postgresql-server";

const LISTEN_AGAIN_MS = 500;
const POOLED_POLL_MS = 50;

async function listen(config: pg.ClientConfig, onAppend: () => void, stopped: AbortSignal): Promise<void> {
  const connection = new Connection({ ...config, keepAlive: true, keepAliveInitialDelayMillis: 5000 });
  connection.on("error", () => {}).on("notification", onAppend);
  try {
    await connection.connect();
    await connection.query(`LISTEN "${APPEND_CHANNEL}"`);
    await once(connection, "end", { signal: stopped });
  } finally {
    connection.socket.destroy();
  }
}

/** A pooler may lend the session that listens to anyone, so behind one we ask often instead. */
async function poll(onAppend: () => unknown, stopped: AbortSignal): Promise<never> {
  for (;;) {
    await sleep(POOLED_POLL_MS, undefined, { signal: stopped });
    await onAppend();
  }
}

/** Calls back when any core may have committed something urgent, until stopped. */
export async function listenForAppends(
  databaseUrl: string,
  onAppend: () => unknown,
  stopped: AbortSignal,
): Promise<void> {
  while (!stopped.aborted) {
    await findServer(databaseUrl)
      .then(({ pooled, config }) => (pooled ? poll(onAppend, stopped) : listen(config, onAppend, stopped)))
      // The core's own poll meets the same fault, and reports it.
      .catch(() => {});
    await sleep(LISTEN_AGAIN_MS, undefined, { signal: stopped }).catch(() => {});
  }
}
