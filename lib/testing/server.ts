// For Vitest: what these make is removed when the test ends.
import { onTestFinished } from "vitest";
import type { Dialect } from "@/lib/base/db/dialect";
import type { StoreLocation } from "@/lib/base/db/types";
import { readSettings } from "@/lib/base/settings";
import { createToken } from "@/lib/features/fleet/people/create-token";
import { decodeEntry } from "@/lib/ledger/read";
import { startServer } from "@/lib/server/start-server";
import { Api } from "./api";
import { availableDialects, createScratchStore, type ScratchStore, templateOf } from "./databases";

export const DIALECTS = availableDialects();
/** Whether this is `npm run test:long`, which has time for the slowest tests. */
export const IS_LONG = process.env.MODE === "long";
/** For slow tests, which only `npm run test:long` repeats on PostgreSQL. */
export const ROUTINE_DIALECTS = DIALECTS.filter((dialect) => dialect === "sqlite" || IS_LONG);

export async function scratchStore(dialect?: Dialect, original?: StoreLocation): Promise<ScratchStore> {
  const store = await createScratchStore(dialect, original);
  onTestFinished(store.remove);
  return store;
}

export interface TestServerOptions {
  dialect?: Dialect;
  /** To start a second core, or to start again. */
  store?: ScratchStore;
  port?: number;
  env?: Record<string, string>;
  clock?: { offsetMs: number };
}

/** A real core in this process, on a loopback port and a store of its own. Add to `clock.offsetMs` to let time pass. */
export async function testServer({
  dialect,
  port = 0,
  env,
  clock = { offsetMs: 0 },
  ...options
}: TestServerOptions = {}) {
  const store = options.store ?? (await scratchStore(dialect, templateOf(dialect)));
  const settings = readSettings({ CHECKSIX_LOG_LEVEL: "error", ...store.env, ...env });
  const { core, url, stop } = await startServer({
    settings,
    host: "127.0.0.1",
    port,
    dashboard: false,
    now: () => Date.now() + clock.offsetMs,
  });
  onTestFinished(stop);
  const { token } = await createToken(core, "local:test", { name: "admin", role: "admin" });
  return {
    core,
    url,
    port: Number(new URL(url).port),
    store,
    clock,
    stop,
    admin: new Api(url, token),
    /** The settings for client commands. */
    clientEnv: { CHECKSIX_URL: url, CHECKSIX_TOKEN: token },
    /** The ledger, or only its entries of one kind. */
    entries: async (kind?: string) =>
      (await core.db.entry.findMany({ where: { kind }, orderBy: { seq: "asc" } })).map(decodeEntry),
  };
}
