import type { Json } from "@/lib/base/json";
import { allows, type Outcome, type Stage } from "../vocabulary";
import type { Cost } from "./cost";

/** What stays in memory of an earlier step. It holds no content: checks leave `notes` instead. */
export interface PastStep {
  id: string;
  seq: number;
  at: number;
  stage: Stage;
  outcome: Outcome;
  /** Of a `decide`, or of the decision that an `act` reports. */
  tool?: string;
  estimate?: Cost;
  decision?: string;
  ok?: boolean;
  /** It only gives an SDK's id to this step of the model proxy's. */
  standsFor?: string;
  /** By the name of the check that left them. erased-notes.ts says what an erasure leaves of them. */
  notes: Record<string, Json | undefined>;
}

/** Stands for a note that was erased, where its check must know that there was one. */
export const ERASED_NOTE = false;

interface OpenPermit {
  seq: number;
  estimate: Cost;
  /** Its estimate has been charged, because its `act` never came. */
  lapsed: boolean;
}

/** All that a run has said under one id. */
interface Thread {
  /** A held step that was sent again stands here twice. */
  sendings: PastStep[];
  /** The latest act that has the id, or reports it as its decision. */
  act?: PastStep;
  permit?: OpenPermit;
}

/** A permit whose `act` did not come in time. */
export interface Lapse {
  seq: number;
  lapsed: string;
}

/** A running summary of a run, so that a check costs the same at step 10,000 as at step 10. */
export interface Recollection<State> {
  name: string;
  /** The state is stored with a long run, so it is plain data, and has a limit. */
  start(): State;
  /** Of `history`, it may ask only about the step's own id and decision. */
  add(state: State, step: PastStep, history: RunHistory): void;
  /** It is too large to send with each response, so `judgeAnswer` cannot recall it. */
  isBulky?: true;
  /** Before the state is stored. */
  pack?(state: State): void;
}

const recollections = new Map<string, Recollection<unknown>>();

export function defineRecollection<State>(name: string, parts: Omit<Recollection<State>, "name">): Recollection<State> {
  const recollection = { name, ...parts };
  if (recollections.has(name)) throw new Error(`Two recollections are named ${name}.`);
  recollections.set(name, recollection);
  return recollection;
}

export const recollectionNames = (): string[] => [...recollections.keys()].sort();

/** It can be stored, or sent to another thread. */
export interface PlainHistory {
  /** How many steps only the recollections know. */
  summarised: number;
  /** The last two of them. */
  before: PastStep[];
  steps: PastStep[];
  lapses: Lapse[];
  threads: Map<string, Thread>;
  /** A recollection that has thrown has no state. */
  recalled: Map<string, { state?: unknown; folded: number }>;
}

const emptyHistory = (): PlainHistory => ({
  summarised: 0,
  before: [],
  steps: [],
  lapses: [],
  threads: new Map(),
  recalled: new Map(),
});

/**
 * A run so far. Once it has been summarised, an id must be restored before anyone asks about it: the live path
 * does so for those in `idsNamedBy`. Asking about any other throws, so that no check is told that a step never was.
 */
export class RunHistory {
  constructor(readonly plain = emptyHistory()) {}

  get length(): number {
    return this.plain.summarised + this.plain.steps.length;
  }

  /** The latest step, or the one before it. */
  last(back: 0 | 1 = 0): PastStep | undefined {
    const { steps, before } = this.plain;
    return steps.at(-1 - back) ?? before.at(steps.length - 1 - back);
  }

  step(id: string): PastStep | undefined {
    return this.#thread(id)?.sendings.at(-1);
  }

  /** Each time that the step was recorded, oldest first. */
  sendings(id: string): readonly PastStep[] {
    return this.#thread(id)?.sendings ?? [];
  }

  /** By the id of a decision, or of the act itself. */
  act(id: string): PastStep | undefined {
    return this.#thread(id)?.act;
  }

  openPermit(decision: string | undefined): OpenPermit | undefined {
    return decision === undefined ? undefined : this.#thread(decision)?.permit;
  }

  add(event: PastStep | Lapse): void {
    for (const id of idsOf(event)) {
      const thread = this.#thread(id) ?? { sendings: [] };
      this.plain.threads.set(id, thread);
      extend(thread, id, event);
    }
    if ("lapsed" in event) this.plain.lapses.push(event);
    else this.plain.steps.push(event);
  }

  /** Folds only the steps added since the last call. Callers must not change what it returns. */
  recall<State>(recollection: Recollection<State>): State {
    const { steps, recalled, summarised } = this.plain;
    const slot = recalled.get(recollection.name) ?? { state: summarised ? undefined : recollection.start(), folded: 0 };
    recalled.set(recollection.name, slot);
    if (slot.state === undefined) throw new Error(`The run's ${recollection.name} could not be recalled.`);
    try {
      for (; slot.folded < steps.length; slot.folded++)
        recollection.add(slot.state as State, steps[slot.folded] as PastStep, this);
    } catch (error) {
      // The state is half built.
      slot.state = undefined;
      throw error;
    }
    return slot.state as State;
  }

  /** The same run, with its steps folded into every recollection and let go. This one can still be read. */
  summary(): RunHistory {
    const recalled = this.#recallAll(() => true);
    for (const [name, { state }] of recalled) if (state !== undefined) recollections.get(name)?.pack?.(state);
    const before = [this.last(1), this.last()].filter((step) => step !== undefined);
    return new RunHistory({ ...emptyHistory(), summarised: this.length, before, recalled });
  }

  /** What the checks of a response need, small enough to send to another thread. */
  excerpt(ids: string[]): PlainHistory {
    const recalled = this.#recallAll(({ isBulky }) => !isBulky);
    const threads = new Map([...ids, ...this.relatedTo(ids)].map((id) => [id, this.#thread(id) ?? { sendings: [] }]));
    return { ...emptyHistory(), summarised: this.length, recalled, threads };
  }

  /** The decisions that these acts report, and the acts of these decisions. */
  relatedTo(ids: string[]): string[] {
    return ids
      .flatMap((id) => [this.step(id)?.decision ?? this.step(id)?.standsFor, this.act(id)?.id])
      .filter((id) => id !== undefined);
  }

  /** Those of the ids that must be restored first. */
  unknown(ids: Iterable<string>): string[] {
    const { summarised, threads } = this.plain;
    return summarised === 0 ? [] : [...new Set(ids)].filter((id) => !threads.has(id));
  }

  /** Takes what the summarised part of the run has under these ids, in order. Of an id's acts, the latest is enough. */
  restore(ids: string[], events: (PastStep | Lapse)[]): void {
    const restored = new Map<string, Thread>(ids.map((id) => [id, { sendings: [] }]));
    for (const event of events) {
      for (const id of idsOf(event)) {
        const thread = restored.get(id);
        if (thread) extend(thread, id, event);
      }
    }
    for (const [id, thread] of restored) this.plain.threads.set(id, thread);
  }

  #recallAll(isWanted: (recollection: Recollection<unknown>) => boolean): PlainHistory["recalled"] {
    const recalled: PlainHistory["recalled"] = new Map();
    for (const recollection of recollections.values()) {
      try {
        if (isWanted(recollection)) recalled.set(recollection.name, { state: this.recall(recollection), folded: 0 });
      } catch {
        // It is left out. Its check goes on failing, and the others go on working.
      }
    }
    return recalled;
  }

  #thread(id: string): Thread | undefined {
    const thread = this.plain.threads.get(id);
    if (!thread && this.plain.summarised > 0 && id !== "") throw new Error("A step was asked for before it was read.");
    return thread;
  }
}

/** The threads that it belongs to. */
export function idsOf(event: PastStep | Lapse): string[] {
  if ("lapsed" in event) return [event.lapsed];
  return event.decision === undefined || event.decision === event.id ? [event.id] : [event.id, event.decision];
}

function extend(thread: Thread, id: string, event: PastStep | Lapse): void {
  if ("lapsed" in event) {
    if (thread.permit) thread.permit.lapsed = true;
    return;
  }
  if (event.id === id) thread.sendings.push(event);
  if (event.stage === "act") thread.act = event;
  if (event.decision === id) thread.permit = undefined;
  else if (event.stage === "decide" && allows(event.outcome))
    thread.permit = { seq: event.seq, estimate: event.estimate ?? { tokens: 0, microUsd: 0 }, lapsed: false };
}
