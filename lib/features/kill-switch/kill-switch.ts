import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "@/lib/base/ids";
import { isProblem, messageOf, Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { withTagged } from "@/lib/rules/scope";
import type { HaltInForce, Halts } from "./halts/halts";
import { haltsView } from "./halts/in-force";
import { reachOf } from "./halts/reach";
import { appendHalt, type NewHalt, subjectOf } from "./halts/start-halt";
import { forgetKeptHalt, keepHalt, type RequestedHalt, readKeptHalts } from "./kept-halts";
import { signalHub } from "./signal/signal-hub";

/** A healthy store has recorded a halt by then. After it, agents are told without waiting for the record. */
const TELL_ANYWAY_AFTER_MS = 25;
/** A core that commits groups of this size has more steps on the way, and agents should not wait behind them. */
const BUSY_GROUP_SIZE = 8;
const BUSY_FOR_MS = 250;
const MAX_WAIT_FOR_RECORD_MS = 4000;
const MAX_WAIT_FOR_SCOPE_MS = 500;
const MAX_UNRECORDED_HALTS = 1000;

interface Unrecorded extends RequestedHalt {
  /** What the latest transaction made of it. It holds once a write that began later has committed. */
  outcome?: { seq: number } | Problem;
  kept?: boolean;
}

const asInForce = ({ id, at, actor, scope, reason, teamMayRelease, taggedAgents }: RequestedHalt): HaltInForce => ({
  id,
  // It has no position yet.
  seq: 0,
  at,
  actor,
  scope,
  reason,
  drillId: null,
  teamMayRelease,
  taggedAgents,
  releasedAgents: [],
});

export const notRecorded = (id: string, cause?: unknown): Problem =>
  new Problem(
    503,
    "halt_not_recorded",
    `The halt ${id} is in force on this server and its connected agents were told, but the store has not recorded it. ` +
      `It is recorded first when the store works again. Other servers do not know of it.${cause ? ` ${messageOf(cause)}` : ""}`,
    { layer: "store", retryAfterSeconds: 1, cause },
  );

/** Holds each halt from the request until the store has it. Every transaction of this core appends those first. */
class KillSwitch {
  readonly #unrecorded = new Map<string, Unrecorded>();
  #busyUntilMs = 0;

  constructor(private readonly core: Core) {
    let lastSize = core.writer.size;
    core.writer.on("change", ({ size }) => {
      if (size - lastSize >= BUSY_GROUP_SIZE) this.#busyUntilMs = performance.now() + BUSY_FOR_MS;
      lastSize = size;
    });
    core.writer.hooks.add({ opening: (tx) => this.#appendUnrecorded(tx) });
  }

  get unrecorded(): HaltInForce[] {
    return [...this.#unrecorded.values()].map((halt) => this.#asTold(halt));
  }

  /** Requests that give the same `id` make one halt. */
  async flip(actor: Actor, wanted: NewHalt, id?: string): Promise<{ id: string; seq: number }> {
    const [{ scope, reason, teamMayRelease = false }, at] = [wanted, this.core.now()];
    const requested = { id: id ?? newId("halt"), at, actor, scope, reason, teamMayRelease, taggedAgents: [] };
    const halt = (id ? this.#unrecorded.get(id) : this.#earlierAttempt(requested)) ?? this.#hold(requested);
    const done = new AbortController();
    const after = (ms: number) => sleep(ms, undefined, { signal: done.signal });
    if (performance.now() < this.#busyUntilMs) this.#tell(halt);
    else
      after(TELL_ANYWAY_AFTER_MS).then(
        () => this.#tell(halt),
        () => {},
      );
    try {
      await Promise.race([this.record(), after(MAX_WAIT_FOR_RECORD_MS).then(() => Promise.reject())]);
    } catch (error) {
      this.#tell(halt);
      await this.#dropIfAimless(halt);
      // Another transaction may have recorded it meanwhile.
      if (this.#unrecorded.has(halt.id)) {
        this.core.log.error({ err: error, halt: halt.id }, "A halt is in force but not recorded");
        throw notRecorded(halt.id, error);
      }
    } finally {
      done.abort();
    }
    if (!halt.outcome || isProblem(halt.outcome)) throw halt.outcome ?? notRecorded(halt.id);
    return { id: halt.id, seq: halt.outcome.seq };
  }

  /** The write itself is empty: opening a transaction appends them. */
  async record(): Promise<void> {
    const waiting = [...this.#unrecorded.values()];
    if (waiting.length === 0) return;
    await this.core.writer.write(() => {}, { urgent: true });
    for (const halt of waiting) this.#settle(halt);
  }

  /** Takes up the halts that a core on this data folder could not record before it ended. */
  restore(): void {
    for (const halt of readKeptHalts(this.core)) this.#tell(this.#hold({ ...halt, kept: true }));
  }

  /** Someone who was answered 503 will try again, and should not have to release each attempt. */
  #earlierAttempt(halt: RequestedHalt): Unrecorded | undefined {
    const sameAs = ({ actor, scope, reason }: Unrecorded) => JSON.stringify([actor, scope, reason]);
    return [...this.#unrecorded.values()].find((other) => other.kept && sameAs(other) === sameAs(halt));
  }

  #hold(halt: Unrecorded): Unrecorded {
    if (this.#unrecorded.size >= MAX_UNRECORDED_HALTS && halt.scope.kind !== "fleet")
      throw new Problem(503, "overloaded", "Too many halts wait to be recorded. Halt the fleet instead.");
    this.#unrecorded.set(halt.id, halt);
    return halt;
  }

  /** Once agents are told, the signal knows whom the halt has covered. */
  #asTold(halt: Unrecorded): HaltInForce {
    return this.core.service(signalHub).announced(halt.id) ?? asInForce(halt);
  }

  #tell(halt: Unrecorded): void {
    if (!this.#unrecorded.has(halt.id)) return;
    const hub = this.core.service(signalHub);
    hub.announce(this.#asTold(halt));
    halt.taggedAgents = this.#asTold(halt).taggedAgents;
    // Streams are written at the end of this tick, and a busy disk must not come before them.
    if (!halt.kept) process.nextTick(() => this.#unrecorded.has(halt.id) && keepHalt(this.core, halt));
    halt.kept = true;
    if (halt.scope.kind === "fleet") return;
    // A store that cannot be written can often still be read.
    reachOf(this.core.db, this.#asTold(halt)).then(
      ({ childRuns }) => this.#unrecorded.has(halt.id) && hub.announce({ ...this.#asTold(halt), childRuns }),
      () => {},
    );
  }

  /** Drops a halt whose scope names nothing. Otherwise a misspelt name would be reported as halted, then silently lost. */
  async #dropIfAimless(halt: Unrecorded): Promise<void> {
    if (halt.scope.kind === "fleet" || halt.taggedAgents.length > 0) return;
    const { db } = this.core;
    const lookUp = async () => subjectOf(db, await rosterView.load(db), halt.scope);
    try {
      await Promise.race([lookUp(), sleep(MAX_WAIT_FOR_SCOPE_MS, undefined, { ref: false })]);
    } catch (error) {
      // A store that cannot be read either leaves the halt in force.
      if (!isProblem(error) || error.status !== 404 || !this.#unrecorded.has(halt.id)) return;
      halt.outcome = error;
      this.#settle(halt);
    }
  }

  #settle({ id, kept }: Unrecorded): void {
    if (!this.#unrecorded.delete(id) || !kept) return;
    forgetKeptHalt(this.core, id);
    this.core.service(signalHub).leaveToStore(id);
  }

  async #appendUnrecorded(tx: Tx): Promise<void> {
    for (const halt of this.#unrecorded.values()) {
      // A commit can reach the disk without being confirmed.
      const recorded = await tx.db.halt.findUnique({ where: { id: halt.id }, select: { seq: true } });
      try {
        halt.outcome = recorded ?? (await appendHalt(tx, halt.actor, halt, this.#asTold(halt)));
      } catch (error) {
        if (!isProblem(error)) throw error;
        halt.outcome = error;
      }
      if (recorded || isProblem(halt.outcome)) this.#settle(halt);
    }
  }
}

export const killSwitch: Service<KillSwitch> = { create: (core) => new KillSwitch(core) };

export const flipSwitch = (core: Core, actor: Actor, halt: NewHalt, id?: string) =>
  core.service(killSwitch).flip(actor, halt, id);

/** Outside a transaction, use this rather than `haltsView`: it includes halts that the store has not taken yet. */
export async function haltsInForce(core: Core): Promise<Halts> {
  const unrecorded = core.service(killSwitch).unrecorded;
  const recorded = await core.writer.view(haltsView);
  const roster = await core.writer.view(rosterView);
  return recorded.with(unrecorded.map((halt) => withTagged(halt, roster)));
}
