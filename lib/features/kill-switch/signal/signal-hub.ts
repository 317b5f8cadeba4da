import { eventFrame, HEARTBEAT_MS } from "@/lib/base/event-stream";
import { Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import { type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { type Credentials, credentialsView, stillStands } from "@/lib/features/fleet/people/credentials-view";
import { type HaltInForce, Halts, partCovered } from "@/lib/features/kill-switch/halts/halts";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { idOf, namesOf } from "@/lib/features/kill-switch/instances/identity";
import type { Labels } from "@/lib/features/kill-switch/instances/labels";
import { probeIdAt } from "@/lib/features/kill-switch/instances/probes";
import { withTagged } from "@/lib/rules/scope";
import { type Hearer, OwnHalts } from "./own-halts";
import { entryOf, listingOf, type SignalState, signalStateOf } from "./signal-state";
import { StreamRegister } from "./stream-register";

/** A heartbeat promises that no halt is being missed, which only a core that can read its store knows. */
const MAX_HEAD_AGE_FOR_HEARTBEAT_MS = 1000;
export const MAX_STREAMS = 20_000;
/** So that one agent's leak leaves room for the others. */
const MAX_STREAMS_PER_AGENT = 10_000;
/** A new stream's first state waits this long at most for the store to note the stream. */
const GREET_ANYWAY_AFTER_MS = 250;
/** No name holds a control character. */
const NO_INSTANCE = "\0";

/** `seq` is the position up to which the core vouches that it knows of no other halt. */
export type Signal = { frame: string; seq?: number } & (
  | { event: "state"; state: SignalState }
  | { event: "probe"; id: string }
  | { event: "heartbeat" }
);

/** A signal stream, or work inside the core that listens as one. */
interface Receiver {
  receive(signal: Signal): void;
  close(): void;
}

interface Listener extends Hearer {
  caller: AgentCaller;
  receiver: Receiver;
  /** The last state sent, without its position. */
  sent?: string;
  registered?: boolean;
  /** Its own halts in that state whose `stopped` this core has not read yet. */
  owed?: string[];
}

const addTo = (groups: Map<string, Set<Listener>>, key: string, listener: Listener) =>
  groups.set(key, (groups.get(key) ?? new Set()).add(listener));

function removeFrom(groups: Map<string, Set<Listener>>, key: string, listener: Listener): boolean {
  const removed = groups.get(key)?.delete(listener) ?? false;
  if (groups.get(key)?.size === 0) groups.delete(key);
  return removed;
}

/** The signal streams that are open on this core. It sends from memory, so a failing store cannot hold a halt back. */
class SignalHub {
  readonly streams: StreamRegister;
  readonly #byAgent = new Map<string, Set<Listener>>();
  readonly #byInstance = new Map<string, Set<Listener>>();
  /** Halts that agents were told of before the store had them. */
  readonly #announced = new Map<string, { halt: HaltInForce; leftToStore?: true }>();
  #size = 0;
  readonly #own = new OwnHalts();
  #known: { halts: Halts; roster: Roster; credentials?: Credentials } = { halts: new Halts(), roster: new Map() };
  /** With the announced ones. */
  #halts = this.#known.halts;
  /** Changes that bear on the signal, and how many of them `#known` reflects. */
  #changes = { heard: 0, loaded: 0 };
  #reloading: Promise<void> = Promise.resolve();
  #nextReload: Promise<void> | undefined;

  constructor(private readonly core: Core) {
    this.streams = new StreamRegister(core, (id) => this.#greet(id));
    core.writer.on("change", ({ kinds }) => {
      const views = [haltsView, rosterView, credentialsView];
      // No kinds at all means that the store was replaced.
      if (kinds.length === 0 || kinds.some((kind) => views.some((view) => view.changedBy(kind)))) this.#changed();
      if (kinds.includes("probe.requested")) this.probe().catch((error) => this.#failed(error));
    });
    const heartbeat = setInterval(() => this.#beat().catch((error) => this.#failed(error)), HEARTBEAT_MS);
    core.stopping.addEventListener("abort", () => {
      clearInterval(heartbeat);
      for (const { receiver } of this.#listeners()) receiver.close();
    });
  }

  get size(): number {
    return this.#size;
  }

  /** Returns what to call when the receiver has gone. One that is no instance only hears, and nobody waits for it. */
  add(caller: AgentCaller, instance: string | undefined, open: () => Receiver, labels?: Labels): () => void {
    const full = this.#size >= MAX_STREAMS || (this.#byAgent.get(caller.name)?.size ?? 0) >= MAX_STREAMS_PER_AGENT;
    if (full || this.core.stopping.aborted) {
      const message = full ? "Too many signal streams are open." : "This server is shutting down.";
      throw new Problem(503, "overloaded", message, { retryAfterSeconds: 1 });
    }
    const listener: Listener = {
      id: idOf(caller.name, instance ?? NO_INSTANCE),
      sinceSeq: this.core.writer.size,
      caller,
      receiver: open(),
    };
    addTo(this.#byAgent, caller.name, listener);
    addTo(this.#byInstance, listener.id, listener);
    this.#size += 1;
    const slowStore = setTimeout(() => this.#tell(caller.name, [listener]), GREET_ANYWAY_AFTER_MS);
    if (instance === undefined) this.reload().catch((error) => this.#failed(error));
    else this.streams.count(listener.id, 1, labels).then(() => listener.registered && clearTimeout(slowStore));
    return () => {
      clearTimeout(slowStore);
      if (!removeFrom(this.#byAgent, caller.name, listener)) return;
      removeFrom(this.#byInstance, listener.id, listener);
      this.#size -= 1;
      if (instance !== undefined) this.streams.count(listener.id, -1);
    };
  }

  announce(halt: HaltInForce): void {
    this.#announced.set(halt.id, { halt: withTagged(halt, this.#known.roster) });
    this.#tellAll();
  }

  announced(id: string): HaltInForce | undefined {
    return this.#announced.get(id)?.halt;
  }

  /** A halt of this run, which the agent's state may have no room for. */
  haltOfRun(agent: string, run: string): SignalState["halts"][number] | undefined {
    const near = [...this.#halts.over([{ agent, name: run }]), ...this.#halts.overChildRun(agent, run)];
    const halt = near.find((each) => partCovered(each, agent));
    return halt && entryOf(halt, agent);
  }

  /** For a halt that holds a run of the instance, which would take its absence from the state for a release. */
  keepListing(haltId: string, instanceId: string): void {
    const halt = this.#halts.byId.get(haltId);
    if (halt && partCovered(halt, namesOf(instanceId).agent) === "all") return;
    for (const listener of this.#byInstance.get(instanceId) ?? []) {
      if (listener.heldBy?.has(haltId)) continue;
      listener.heldBy = (listener.heldBy ?? new Set()).add(haltId);
      if (listener.sent !== undefined) this.#tell(listener.caller.name, [listener]);
    }
  }

  /** The store has recorded or refused an announced halt. */
  leaveToStore(id: string): void {
    const announced = this.#announced.get(id);
    if (announced) announced.leftToStore = true;
    this.#changed();
  }

  /** One at a time, so that an older state never follows a newer one. Those who ask meanwhile share the next. */
  reload(): Promise<void> {
    this.#nextReload ??= this.#reloading.then(async () => {
      this.#nextReload = undefined;
      const { writer } = this.core;
      const { heard } = this.#changes;
      const superseded = [...this.#announced.values()].filter(({ leftToStore }) => leftToStore);
      const [halts, roster] = [await writer.view(haltsView), await writer.view(rosterView)];
      await this.#own.follow(this.core.db, halts);
      this.#known = { halts, roster, credentials: await writer.view(credentialsView) };
      this.#changes.loaded = heard;
      for (const { halt } of superseded) this.#announced.delete(halt.id);
      for (const early of this.#announced.values()) early.halt = withTagged(early.halt, roster);
      this.#tellAll();
    });
    this.#reloading = this.#nextReload.catch(() => {});
    return this.#nextReload;
  }

  /** Also lets go of streams that have answered nothing for minutes. A live instance simply reconnects. */
  async probe(): Promise<void> {
    const listeners = this.#listeners().filter(({ registered }) => registered);
    if (listeners.length === 0) return;
    const worthHolding = await this.streams.beginProbe();
    const probe = this.#newProbe();
    for (const { id, receiver } of listeners) {
      if (worthHolding.has(id)) receiver.receive(probe);
      else receiver.close();
    }
  }

  get #isCurrent(): boolean {
    return this.core.writer.headAgeMs <= MAX_HEAD_AGE_FOR_HEARTBEAT_MS && this.#changes.loaded === this.#changes.heard;
  }

  #listeners(): Listener[] {
    return [...this.#byAgent.values()].flatMap((listeners) => [...listeners]);
  }

  #newProbe(): Signal {
    const id = probeIdAt(this.core, this.core.now());
    return { event: "probe", id, frame: eventFrame("probe", { id }) };
  }

  #failed(error: unknown): void {
    // A core that is shutting down has closed its store under whatever was being read.
    if (!this.core.stopping.aborted) this.core.log.error({ err: error }, "The signal could not be sent");
  }

  #changed(): void {
    this.#changes.heard += 1;
    this.reload().catch((error) => this.#failed(error));
  }

  #greet(id: string): void {
    for (const listener of this.#byInstance.get(id) ?? []) {
      listener.registered = true;
      if (listener.sent === undefined) this.#tell(listener.caller.name, [listener]);
      else listener.receiver.receive(this.#newProbe());
    }
  }

  async #beat(): Promise<void> {
    if (this.#size === 0 && this.#isCurrent) return;
    await this.reload();
    if (!this.#isCurrent) return;
    const seq = this.core.writer.size;
    const heartbeat: Signal = { event: "heartbeat", seq, frame: eventFrame("heartbeat", { seq }) };
    for (const { receiver, sent } of this.#listeners()) if (sent !== undefined) receiver.receive(heartbeat);
    // Answers may have gone to any core. Each makes room in the next state for a halt that still awaits one.
    for (const { id, owed = [] } of this.#listeners()) await this.#own.read(this.core.db, owed, id);
  }

  #tellAll(): void {
    this.#halts = this.#known.halts.with([...this.#announced.values()].map(({ halt }) => halt));
    for (const [agent, listeners] of this.#byAgent) this.#tell(agent, listeners);
  }

  /** The state is worked out and serialised once for all of an agent's instances that have no halts of their own. */
  #tell(name: string, listeners: Iterable<Listener>): void {
    const { roster, credentials } = this.#known;
    const agent = roster.get(name);
    if (!credentials || !agent) return;
    const { whole, newest, stacked, total } = listingOf(this.#halts, name);
    const [current, now] = [this.#isCurrent, this.core.now()];
    const shared = this.#telling(signalStateOf(agent, whole, newest), current);
    const isCrowded = shared.state.halts.length < total;
    // An answered halt of the whole agent needs no listing beside those that stop it anyway.
    const listsRuns = (halt: HaltInForce) => Array.isArray(partCovered(halt, name));
    for (const listener of listeners) {
      if (current && !stillStands(credentials, listener.caller, now)) {
        listener.receiver.close();
        continue;
      }
      const own = isCrowded ? this.#own.of(listener, this.#halts, stacked) : undefined;
      const owed = own?.owed.filter((halt) => partCovered(halt, name));
      const others = own && owed && [...owed, ...newest, ...own.kept.filter(listsRuns)];
      const { state, text, signal } = others ? this.#telling(signalStateOf(agent, whole, others), current) : shared;
      listener.owed = owed?.slice(0, state.halts.length).map(({ id }) => id);
      // A core that may be missing something can still say "stop", but never "all is well".
      if (listener.sent === text || !(current || state.halts.length > 0)) continue;
      const owedProbe = listener.sent === undefined && listener.registered;
      listener.sent = text;
      listener.receiver.receive(signal());
      if (owedProbe) listener.receiver.receive(this.#newProbe());
    }
  }

  #telling(state: SignalState, current: boolean) {
    const seq = this.core.writer.size;
    let made: Signal | undefined;
    function signal(): Signal {
      made ??= {
        event: "state",
        seq: current ? seq : undefined,
        state,
        frame: eventFrame("state", { seq, ...state, stale: current ? undefined : true }),
      };
      return made;
    }
    return { state, text: JSON.stringify(state), signal };
  }
}

export const signalHub: Service<SignalHub> = { create: (core) => new SignalHub(core) };
