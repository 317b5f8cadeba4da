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

/** A running summary of a run, so that a check costs the same at step 10,000 as at step 10. */
export interface Recollection<State> {
  start(): State;
  add(state: State, step: PastStep): void;
}

export class RunHistory {
  /** In order. A held step that was sent again stands here twice. */
  readonly steps: PastStep[] = [];
  readonly #latest = new Map<string, PastStep>();
  readonly #permits = new Map<string, OpenPermit>();
  readonly #recalled = new Map<Recollection<unknown>, { state: unknown; folded: number }>();

  step(id: string): PastStep | undefined {
    return this.#latest.get(id);
  }

  openPermit(decision: string | undefined): OpenPermit | undefined {
    return decision === undefined ? undefined : this.#permits.get(decision);
  }

  add(step: PastStep): void {
    this.steps.push(step);
    this.#latest.set(step.id, step);
    if (step.stage === "decide" && allows(step.outcome)) {
      this.#permits.set(step.id, {
        seq: step.seq,
        estimate: step.estimate ?? { tokens: 0, microUsd: 0 },
        lapsed: false,
      });
    } else if (step.decision !== undefined) {
      this.#permits.delete(step.decision);
    }
  }

  lapse(decision: string): void {
    const permit = this.#permits.get(decision);
    if (permit) permit.lapsed = true;
  }

  /** Folds only the steps added since the last call. Callers must not change what it returns. */
  recall<State>(recollection: Recollection<State>): State {
    let slot = this.#recalled.get(recollection);
    if (!slot) {
      slot = { state: recollection.start(), folded: 0 };
      this.#recalled.set(recollection, slot);
    }
    try {
      for (; slot.folded < this.steps.length; slot.folded++)
        recollection.add(slot.state as State, this.steps[slot.folded] as PastStep);
    } catch (error) {
      // The state is half built.
      this.#recalled.delete(recollection);
      throw error;
    }
    return slot.state as State;
  }
}
