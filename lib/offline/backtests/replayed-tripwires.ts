import type { Db, Run } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { MAX_LISTED_RUNS, type Trip } from "@/lib/features/kill-switch/halts/trip-answers";
import { whereKind } from "@/lib/ledger/kinds";
import { parseLeaf } from "@/lib/ledger/leaf";
import { lapsedPermit, lapseFindings } from "@/lib/rules/checks/lapsed-permit";
import {
  type ArmedTripwire,
  type Count,
  countHit,
  emptyCount,
  type Hit,
  type Signs,
  tripwiresTouched,
} from "@/lib/rules/judging/tripwires";
import type { Policy } from "@/lib/rules/policy/schema";
import { describeCondition } from "@/lib/rules/policy/tripwire-settings";

const RUNS_PER_QUERY = 200;

/** One agent's tripwires under a draft. A halt is taken as released at once, so that the later trips show too. */
export class ReplayedTripwires {
  readonly #touches: { hit: Hit; tripwires: ArmedTripwire[] }[] = [];

  constructor(
    private readonly agent: string,
    private readonly draft: Policy,
  ) {}

  take({ runId, seq, at }: Hit, signs: Signs): void {
    const tripwires = tripwiresTouched(this.draft, signs);
    if (tripwires.length > 0) this.#touches.push({ hit: { runId, seq, at }, tripwires });
  }

  /** Permits that lapsed are no steps, so the replay has not met them. */
  async takeLapses(db: Db, runs: Run[], upTo: number): Promise<void> {
    if (!this.draft.tripwires?.some(({ check = lapsedPermit.name }) => check === lapsedPermit.name)) return;
    const ids = runs.filter(({ agent }) => agent === this.agent).map(({ id }) => id);
    for (const batch of inBatchesOf(RUNS_PER_QUERY, ids)) {
      const where = { ...whereKind("permit.lapsed"), runId: { in: batch }, seq: { lte: upTo } };
      for (const { leaf } of await db.entry.findMany({ where, select: { leaf: true } })) {
        const { runId = 0, seq, at, step = "", tool = "" } = parseLeaf(leaf);
        this.take({ runId, seq, at }, { findings: lapseFindings(this.draft, { step, tool }) });
      }
    }
  }

  *trips(runs: ReadonlyMap<number, Run>): Generator<Trip> {
    const counts = new Map<string, Count>();
    let releasedSeq = 0;
    for (const { hit, tripwires } of this.#touches.toSorted((a, b) => a.hit.seq - b.hit.seq)) {
      const releasedBefore = releasedSeq;
      for (const tripwire of tripwires) {
        const count = counts.get(tripwire.key) ?? emptyCount();
        counts.set(tripwire.key, count);
        const hits = countHit(tripwire, count, hit, releasedBefore);
        if (!hits) continue;
        if (!tripwire.rehearses) releasedSeq = hit.seq;
        yield {
          seq: hit.seq,
          at: hit.at,
          agent: this.agent,
          name: tripwire.name,
          condition: describeCondition(tripwire),
          rehearsal: tripwire.rehearses,
          runCount: hits.length,
          runs: hits.slice(0, MAX_LISTED_RUNS).map((each) => ({ ...each, run: runs.get(each.runId)?.name ?? "" })),
        };
      }
    }
  }
}
