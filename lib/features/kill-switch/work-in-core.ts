// For agents that cannot listen for themselves: those behind a proxy or a hook.

import { SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { appendReport } from "./halts/acknowledge-halt";
import { idOf } from "./instances/identity";
import { acknowledgeProbe } from "./instances/probes";
import { sayGoodbye } from "./signal/retire-instance";
import { type Signal, signalHub } from "./signal/signal-hub";
import type { SignalState } from "./signal/signal-state";

/** An instance outlives its work by this much, so that a client's next request finds it there. */
const LINGER_MS = 60 * SECOND_MS;

export type SignalledHalt = SignalState["halts"][number];

const reachOf = ({ id, runs }: SignalledHalt): string => JSON.stringify([id, runs]);

export interface Work {
  /** Send it as the `instance` of this work's steps. */
  instance: string;
  /** Fires on a halt that covers the work. Its reason is a `SignalledHalt`. */
  signal: AbortSignal;
  /** Call it once the work has really ended. */
  end(): void;
}

/** Listens, answers probes and acknowledges halts for the work that this core does on one agent's behalf. */
class InCoreInstance {
  readonly #work = new Map<AbortController, string | undefined>();
  /** Halts not yet acknowledged, and whether each has touched any work. */
  readonly #owed = new Map<string, boolean>();
  readonly #leave: () => void;
  #halts: SignalledHalt[] = [];
  #heardSeq = 0;
  #linger: NodeJS.Timeout | undefined;

  constructor(
    private readonly core: Core,
    private readonly caller: AgentCaller,
    /** None for work that an SDK's instance answers for. Halts then only cut it. */
    private readonly instance: string | undefined,
    private readonly forget: () => void,
  ) {
    // A revoked key or a shutdown ends the work by other means. Until then it still listens.
    const receiver = { receive: (signal: Signal) => this.#receive(signal), close: () => this.#retireIfIdle() };
    this.#leave = core.service(signalHub).add(caller, instance, () => receiver);
  }

  begin(run: string | undefined): Omit<Work, "instance"> {
    const work = new AbortController();
    clearTimeout(this.#linger);
    this.#work.set(work, run);
    this.#obey();
    const end = () => {
      if (!this.#work.delete(work)) return;
      this.#obey();
      if (this.#work.size === 0) this.#linger = setTimeout(() => this.#retireIfIdle(), LINGER_MS).unref();
    };
    return { signal: work.signal, end };
  }

  #receive(signal: Signal): void {
    if (signal.event === "probe" && this.instance !== undefined)
      acknowledgeProbe(this.core, this.caller, signal.id, this.instance).catch(() => {});
    if (signal.event === "state") {
      // What it said of some runs does not hold for a halt that now covers others.
      const reaches = new Set(this.#halts.map(reachOf));
      for (const halt of signal.state.halts)
        if (!reaches.has(reachOf(halt))) this.#owed.set(halt.id, this.#owed.get(halt.id) ?? false);
      this.#halts = signal.state.halts;
    }
    this.#heardSeq = signal.seq ?? this.#heardSeq;
    this.#obey();
    if (this.instance === undefined) this.#cutHaltedRuns();
  }

  /** With no line on any receipt, it is told only of the newest halts of runs. */
  #cutHaltedRuns(): void {
    for (const [work, run] of this.#work) {
      const halt = run !== undefined && this.core.service(signalHub).haltOfRun(this.caller.name, run);
      if (halt) work.abort(halt);
    }
  }

  #obey(): void {
    for (const halt of this.#halts) {
      const covered = [...this.#work].filter(([, run]) => !halt.runs || (run !== undefined && halt.runs.includes(run)));
      for (const [work] of covered) work.abort(halt);
      const affected = this.#owed.get(halt.id);
      if (affected === undefined) continue;
      if (covered.some(([work]) => this.#work.has(work))) this.#owed.set(halt.id, true);
      else this.#acknowledge(halt.id, affected || covered.length > 0);
    }
  }

  /** The core knows that its own part has ended, but not what the client does with a permit that it holds. */
  #acknowledge(haltId: string, affected: boolean): void {
    const { core, caller, instance } = this;
    const [at, seq] = [core.now(), this.#heardSeq];
    this.#owed.delete(haltId);
    if (instance === undefined) return;
    core.writer
      .writeGrouped(`${caller.name}\nacks`, async (tx) => {
        const permit = await tx.db.receiptPermit.findFirst({
          where: { haltId, instanceId: idOf(caller.name, instance) },
        });
        const state = permit ? "blocked" : "stopped";
        await appendReport(tx, caller.name, haltId, { instance, affected, state, seq }, at);
      })
      // The next heartbeat tries again.
      .catch(() => this.#owed.set(haltId, affected));
  }

  #retireIfIdle(): void {
    if (this.#work.size > 0) return;
    const { core, caller, instance } = this;
    clearTimeout(this.#linger);
    this.forget();
    this.#leave();
    if (instance === undefined) return;
    const sayGoodbyeUnlessBusy = async () => {
      if (!(await core.db.permit.findFirst({ where: { agent: caller.name, instance } })))
        await sayGoodbye(core, caller, instance);
    };
    // Failing that, it retires by silence.
    if (!core.stopping.aborted) sayGoodbyeUnlessBusy().catch(() => {});
  }
}

const inCoreInstances: Service<Map<string, InCoreInstance>> = { create: () => new Map() };

/**
 * Registers work that the core does for an agent, such as a proxied stream. All of an agent's work under
 * one `label` is one instance on this core, which counts as stopped only when that work has ended.
 */
export function beginWork(core: Core, caller: AgentCaller, { label, run }: { label: string; run?: string }): Work {
  const instance = `${label}@${core.service(signalHub).streams.coreId.slice(-6)}`;
  return { instance, ...listenerFor(core, caller, instance).begin(run) };
}

/** Whether a name has the form that `beginWork` gives. */
export const isInCore = (instance: string): boolean => /@[\w-]{6}$/.test(instance);

/** The same for work that is part of an SDK's instance. That one is on receipts, and this is only cut. */
export const beginWorkBeside = (core: Core, caller: AgentCaller, run: string | undefined) =>
  listenerFor(core, caller, undefined).begin(run);

function listenerFor(core: Core, caller: AgentCaller, instance: string | undefined): InCoreInstance {
  const [instances, id] = [core.service(inCoreInstances), idOf(caller.name, instance)];
  const known = instances.get(id) ?? new InCoreInstance(core, caller, instance, () => instances.delete(id));
  instances.set(id, known);
  return known;
}
