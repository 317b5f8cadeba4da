import type { Halt } from "@/lib/base/db/types";
import { agentsNamed, covers, type Extent, type Member } from "@/lib/rules/scope";
import type { ChildRun } from "./store";

export type HaltInForce = Pick<Halt, "id" | "seq" | "at" | "actor" | "reason" | "drillId" | "teamMayRelease"> &
  Extent & {
    widenedSeq?: number | null;
    /** The runs under it that belong to agents which it does not halt as a whole. */
    childRuns?: ChildRun[];
  };

type Lineage = readonly [Member, ...Member[]];

/** What a halt stops of one agent: all of it, the runs named, or nothing. */
export function partCovered(halt: HaltInForce, agent: string): "all" | string[] | undefined {
  if (covers(halt, [{ agent }])) return "all";
  if (halt.releasedAgents.includes(agent)) return undefined;
  const { scope, childRuns = [] } = halt;
  const runs = childRuns.filter((run) => run.agent === agent).map(({ name }) => name);
  if (scope.kind === "run" && scope.agent === agent) runs.unshift(scope.run);
  return runs.length > 0 ? runs : undefined;
}

/** A halt that is not recorded yet has the position 0, and comes last. */
export const oldestFirst = (a: HaltInForce, b: HaltInForce): number =>
  (a.seq || Number.MAX_SAFE_INTEGER) - (b.seq || Number.MAX_SAFE_INTEGER);

const BREADTH = { fleet: 0, tag: 1, agent: 2, run: 3 };

/** Real halts before drills, wide before narrow, new before old. */
export const byImportance = (a: HaltInForce, b: HaltInForce): number =>
  Number(a.drillId !== null) - Number(b.drillId !== null) ||
  BREADTH[a.scope.kind] - BREADTH[b.scope.kind] ||
  oldestFirst(b, a);

class Shelves<Key> extends Map<Key, HaltInForce[]> {
  add(key: Key, halt: HaltInForce): void {
    const shelf = this.get(key);
    if (shelf) shelf.push(halt);
    else this.set(key, [halt]);
  }
}

/** The halts in force, oldest first, arranged so that a question about one run or agent passes over all others. */
export class Halts {
  readonly all: readonly HaltInForce[];
  /** Those from which some agent was released early. */
  readonly loosened: HaltInForce[] = [];
  readonly #ofFleet: HaltInForce[] = [];
  readonly #withChildRuns: HaltInForce[] = [];
  readonly #ofAgent = new Shelves<string>();
  readonly #ofSomeRuns = new Shelves<string>();
  readonly #ofRun = new Map<string, Shelves<string | number>>();

  constructor(
    readonly byId: ReadonlyMap<string, HaltInForce> = new Map(),
    /** It reflects the ledger at least this far. */
    readonly upTo = 0,
  ) {
    this.all = [...byId.values()];
    for (const halt of this.all) this.#shelve(halt);
  }

  /** Those that cover the first of a run and its ancestors, or an agent. */
  over(lineage: Lineage): HaltInForce[] {
    if (this.all.length === 0) return [];
    const near = new Set(this.#ofFleet);
    for (const { agent, name, conversationId } of lineage) {
      const runs = this.#ofRun.get(agent);
      for (const shelf of [this.#ofAgent.get(agent), runs?.get(name ?? ""), runs?.get(conversationId ?? 0)])
        for (const halt of shelf ?? []) near.add(halt);
    }
    return [...near].filter((halt) => covers(halt, lineage)).sort(oldestFirst);
  }

  /** A real halt is named before a drill's, since an agent carries on after a drill. */
  covering(lineage: Lineage): HaltInForce | undefined {
    const over = this.over(lineage);
    return over.find((halt) => halt.drillId === null) ?? over[0];
  }

  /** Those that list some of the agent's runs, and do not stop all of it. */
  ofSomeRuns(agent: string): readonly HaltInForce[] {
    return this.#ofSomeRuns.get(agent) ?? [];
  }

  /** Those that list it among their child runs, for a reader who does not know its ancestors. */
  overChildRun(agent: string, name: string | undefined): HaltInForce[] {
    return this.#withChildRuns.filter(({ childRuns }) =>
      childRuns?.some((run) => run.name === name && run.agent === agent),
    );
  }

  /** With halts that the store may not have yet. */
  with(others: HaltInForce[]): Halts {
    const added = others.filter(({ id }) => !this.byId.has(id));
    if (added.length === 0) return this;
    const byId = new Map(this.byId);
    for (const halt of added) byId.set(halt.id, halt);
    return new Halts(byId, this.upTo);
  }

  #shelve(halt: HaltInForce): void {
    const { scope, conversationId, childRuns = [], releasedAgents } = halt;
    if (releasedAgents.length > 0) this.loosened.push(halt);
    if (scope.kind === "fleet") this.#ofFleet.push(halt);
    else if (scope.kind !== "run") for (const agent of agentsNamed(halt) ?? []) this.#ofAgent.add(agent, halt);
    else {
      const runs = this.#ofRun.get(scope.agent) ?? new Shelves();
      this.#ofRun.set(scope.agent, runs);
      runs.add(scope.run, halt);
      if (conversationId) runs.add(conversationId, halt);
      this.#ofSomeRuns.add(scope.agent, halt);
    }
    if (childRuns.length > 0) this.#withChildRuns.push(halt);
    for (const { agent } of childRuns)
      if (this.#ofSomeRuns.get(agent)?.at(-1) !== halt && !covers(halt, [{ agent }])) this.#ofSomeRuns.add(agent, halt);
  }
}
