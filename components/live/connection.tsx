"use client";
import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useEffect, useState } from "react";
import { codeOf } from "@/lib/base/problem";
import { OUTDATED } from "./build";
import { shareStream } from "./shared-stream";

const CHECK_MS = 1000;
/** Three heartbeats. */
const SILENCE_MS = 6000;
const RECONNECT_MS = 2000;
const REFRESH_PAUSE_MS = 200;
/** Time moves charts and ages even when the ledger stands still. */
const IDLE_REFRESH_MS = 5000;
const SLOW_READ_MS = 5000;

interface Connection {
  /** `lost`: the core is not heard, so nothing on the screen can be trusted. `stale`: some of it could not be read again. */
  state: "live" | "lost" | "stale" | "outdated" | "signed-out";
  since: number;
}

const ConnectionContext = createContext<Connection>({ state: "live", since: 0 });

export const useConnection = (): Connection => useContext(ConnectionContext);

/** While it is not, nothing is known of the fleet, whatever was last read. */
export const useCoreHeard = (): boolean => ["live", "stale", "outdated"].includes(useConnection().state);

/** Reads again, one round at a time, and once more if something changed meanwhile. */
function refresher(queries: QueryClient, process: "core" | "dashboard") {
  let wanted = false;
  const self = {
    busySince: undefined as number | undefined,
    async refresh() {
      wanted = true;
      if (self.busySince !== undefined) return;
      while (wanted) {
        wanted = false;
        self.busySince = performance.now();
        await queries.invalidateQueries({ queryKey: [process] });
        await new Promise((resolve) => setTimeout(resolve, REFRESH_PAUSE_MS));
      }
      self.busySince = undefined;
    },
  };
  return self;
}

function follow(queries: QueryClient, report: (state: Connection["state"]) => void): () => void {
  const refreshers = [refresher(queries, "core"), refresher(queries, "dashboard")];
  let [heardAt, openedAt, refreshedAt] = [performance.now(), 0, 0];
  let [lastChange, broken] = ["", false];

  function refresh() {
    refreshedAt = performance.now();
    for (const each of refreshers) void each.refresh();
  }
  const stream = shareStream("/v1/events", {
    opening() {
      openedAt = performance.now();
    },
    change(data) {
      if (data !== lastChange || broken || performance.now() - refreshedAt > IDLE_REFRESH_MS) refresh();
      [heardAt, lastChange, broken] = [performance.now(), data, false];
    },
    broken() {
      broken = true;
      // Tells a lost sign-in from a lost core.
      void refreshers[0]?.refresh();
    },
  });
  function check() {
    const now = performance.now();
    const errors = queries
      .getQueryCache()
      .findAll({ type: "active" })
      .flatMap(({ state }) => state.error ?? []);
    const statuses = errors.map((error) => ("status" in error ? error.status : undefined));
    const lost = broken || now - heardAt > SILENCE_MS;
    const slow = refreshers.some(({ busySince = now }) => now - busySince > SLOW_READ_MS);
    if (lost && now - openedAt > (broken ? RECONNECT_MS : SILENCE_MS)) stream.open();
    if (statuses.includes(401)) report("signed-out");
    else if (lost) report("lost");
    else if (errors.some((error) => codeOf(error) === OUTDATED)) report("outdated");
    else report(slow || statuses.some((status) => status !== 404) ? "stale" : "live");
  }

  stream.open();
  const timer = setInterval(check, CHECK_MS);
  return () => {
    clearInterval(timer);
    stream.close();
  };
}

/** Keeps every screen live from one event stream, and knows when it is not. */
export function ConnectionProvider({ children }: { children: ReactNode }) {
  const queries = useQueryClient();
  const [connection, setConnection] = useState<Connection>({ state: "live", since: 0 });
  useEffect(
    () =>
      follow(queries, (state) => setConnection((old) => (old.state === state ? old : { state, since: Date.now() }))),
    [queries],
  );
  return <ConnectionContext value={connection}>{children}</ConnectionContext>;
}
