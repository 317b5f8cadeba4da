// Where an agent has more halts than all are told of, each instance is told of its own as well: those whose receipts
// list it, and those that have refused it. A client takes a halt that leaves the state for released, so they stay listed.

import type { Db } from "@/lib/base/db/types";
import { type HaltInForce, Halts, oldestFirst } from "@/lib/features/kill-switch/halts/halts";
import { answersTo } from "@/lib/features/kill-switch/halts/store";

/** Of the halts from before a stream opened: this many that await an answer at a time, and this many that have one. */
export const MAX_EARLIER_HALTS = 32;

type Answer = "none" | "stopping" | "stopped";

/** One stream of an instance. */
export interface Hearer {
  id: string;
  /** The ledger's size when it opened. */
  sinceSeq: number;
  /** Halts that have refused it, or that it says affect it. */
  heldBy?: Set<string>;
}

export class OwnHalts {
  /** By instance, then by halt. */
  readonly #answers = new Map<string, Map<string, Answer>>();
  readonly #instancesOf = new Map<string, Set<string>>();
  #followed = new Halts();

  /** Reads the receipts of the halts of runs that are new or have changed, and forgets released halts. */
  async follow(db: Db, halts: Halts): Promise<void> {
    if (halts === this.#followed) return;
    const listsRuns = ({ scope, childRuns = [] }: HaltInForce) => scope.kind === "run" || childRuns.length > 0;
    const changed = halts.all.filter((halt) => this.#followed.byId.get(halt.id) !== halt && listsRuns(halt));
    await this.read(
      db,
      changed.map(({ id }) => id),
    );
    for (const [haltId, instances] of this.#instancesOf) {
      if (halts.byId.has(haltId)) continue;
      this.#instancesOf.delete(haltId);
      for (const id of instances) {
        this.#answers.get(id)?.delete(haltId);
        if (this.#answers.get(id)?.size === 0) this.#answers.delete(id);
      }
    }
    this.#followed = halts;
  }

  async read(db: Db, haltIds: string[], only?: string): Promise<void> {
    if (haltIds.length === 0) return;
    for (const { haltId, instanceId, stoppingAt, stoppedAt } of await answersTo(db, haltIds, only)) {
      const answer = stoppedAt !== null ? "stopped" : stoppingAt !== null ? "stopping" : "none";
      this.#answers.set(instanceId, (this.#answers.get(instanceId) ?? new Map()).set(haltId, answer));
      this.#instancesOf.set(haltId, (this.#instancesOf.get(haltId) ?? new Set()).add(instanceId));
    }
  }

  /** Each list has the newest first. Undefined if the instance has none. */
  of({ id, sinceSeq, heldBy }: Hearer, halts: Halts, stacked: HaltInForce[]) {
    const answers = this.#answers.get(id);
    if (!answers && !heldBy && stacked.length === 0) return undefined;
    for (const haltId of heldBy ?? []) if (!halts.byId.has(haltId)) heldBy?.delete(haltId);
    const inForce = (ids: Iterable<string> = []) => [...ids].flatMap((haltId) => halts.byId.get(haltId) ?? []);
    const waiting = stacked.filter((halt) => !answers?.has(halt.id));
    const own = [...inForce(answers?.keys()), ...waiting].sort((a, b) => oldestFirst(b, a));
    const [owed, answered]: [HaltInForce[], HaltInForce[]] = [[], []];
    const earlier = { none: 0, stopped: 0 };
    for (const halt of own) {
      const answer = answers?.get(halt.id) ?? "none";
      const isEarlier = halt.seq > 0 && halt.seq <= sinceSeq;
      if (answer !== "stopping" && isEarlier && ++earlier[answer] > MAX_EARLIER_HALTS) continue;
      (answer === "stopped" ? answered : owed).push(halt);
    }
    return { owed, kept: [...inForce(heldBy).reverse(), ...answered] };
  }
}
