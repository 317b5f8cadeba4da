import type { Log } from "@/lib/base/log";
import { Pool } from "@/lib/base/pool/pool";
import type { Settings } from "@/lib/base/settings";
import type { Store } from "@/lib/ledger/store";

/** Something that a feature keeps in memory for as long as its core runs. It is made on first use. */
export interface Service<Value> {
  create(core: Core): Value;
  /** It tells nothing of any agent, so a request that is kept to one team may use it. */
  isOfNoTeam?: true;
}

/** Work that repeats. A run never overlaps the one before it. Every core runs it, so it must check again under the lock. */
export interface Job {
  name: string;
  /** What is wrong while `run` throws. Anyone can read it in `/healthz`. It has no full stop. */
  whenFailing: string;
  /** Where to look then. */
  screen?: string;
  everyMs: number;
  /** Runs once before the core takes requests. */
  start?(core: Core): void | Promise<void>;
  run(core: Core): void | Promise<void>;
}

/** A store with a server running on it. */
export interface Core extends Store {
  readonly settings: Settings;
  readonly log: Log;
  readonly pool: Pool;
  /** Fires when the core begins to shut down. Timers, streams and waits end on it. */
  readonly stopping: AbortSignal;
  /** Set from SIGTERM on: still serving, but no longer ready for new traffic. */
  draining: boolean;
  /** Where people reach this server, with no trailing slash. */
  url: string;
  /** The position up to which this core knows charts to be complete. */
  rolledUpTo: number;
  /** Counts the changes that screens show but that append nothing to the ledger. */
  touches: number;
  service<Value>(service: Service<Value>): Value;
}

export function createCore(store: Store, settings: Settings, log: Log, stopping: AbortSignal): Core {
  const services = new Map<Service<unknown>, unknown>();
  const core: Core = {
    ...store,
    settings,
    log,
    pool: new Pool(log),
    stopping,
    url: settings.publicUrl ?? "",
    rolledUpTo: -1,
    touches: 0,
    draining: false,
    service<Value>(service: Service<Value>): Value {
      if (!services.has(service)) services.set(service, service.create(core));
      return services.get(service) as Value;
    },
  };
  return core;
}
