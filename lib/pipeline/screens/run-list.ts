// Runs, each with what would stop its next step. Lists, timelines and the API all ask here, so they cannot disagree.
import type { Db, Run } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf } from "@/lib/base/paging";
import { loadRoster, type Roster } from "@/lib/features/fleet/agents/roster";
import { Halts } from "@/lib/features/kill-switch/halts/halts";
import { haltOf } from "@/lib/features/kill-switch/halts/in-force";
import { haltsNear } from "@/lib/features/kill-switch/halts/store";
import { ancestorsOf, parentIdsOf } from "@/lib/features/runs/ancestors";
import type { ListedRun } from "@/lib/features/runs/answers";
import { asRunSummary, idsOfRuns, type RunFilter } from "@/lib/features/runs/queries";
import { idsOfRunsNearHalts, idsOfRunsTracedAt } from "@/lib/features/runs/store";
import type { Reason } from "@/lib/rules/vocabulary";

async function withAncestors(db: Db, runs: Run[]): Promise<Map<number, Run>> {
  const byId = new Map<number, Run>();
  for (let level = runs; level.length > 0; ) {
    for (const run of level) byId.set(run.id, run);
    const ids = level.flatMap(parentIdsOf).filter((id) => !byId.has(id));
    level = ids.length > 0 ? await db.run.findMany({ where: { id: { in: ids } } }) : [];
  }
  return byId;
}

/** Only a run that has been held has one of these outcomes as its gravest. */
async function holdsOf(db: Db, runs: Run[]) {
  const ids = runs.filter(({ outcome }) => outcome === "hold" || outcome === "halt").map(({ id }) => id);
  const select = { id: true, runId: true, state: true, kind: true };
  const reviews = await db.review.findMany({ where: { runId: { in: ids } }, orderBy: { seq: "asc" }, select });
  return reviews.filter(({ kind }) => kind === "hold");
}

export type RunWithState = Awaited<ReturnType<typeof withStates>>[number];

/** A parent of another team is not shown, nor why it was halted, but its halt still counts. */
export async function withStates(db: Db, roster: Roster, runs: Run[]) {
  const byId = await withAncestors(db.$unfiltered, runs);
  const near = [await haltsNear(db.$unfiltered, undefined), await haltsNear(db.$unfiltered, [...byId.values()])];
  const [halts, holds] = [new Halts().with(near.flat().map(haltOf)), await holdsOf(db, runs)];
  const firstAndLastSeqs = runs.flatMap(({ id, lastSeq }) => [id, lastSeq]);
  const traced = new Set(await idsOfRunsTracedAt(db, firstAndLastSeqs));
  const shown = (run: Run | undefined) =>
    run && roster.has(run.agent) ? { id: run.id, agent: run.agent, name: run.name } : undefined;

  async function withState(run: Run) {
    const ancestors = await ancestorsOf(run, async (id) => byId.get(id) as Run);
    const isTraced = traced.has(run.id);
    const isEnforced = !isTraced && roster.get(run.agent)?.policy.mode !== "watch";
    const halt = halts.covering([run, ...ancestors]);
    const haltedByCheck = isEnforced ? [run, ...ancestors].find(({ haltReason }) => haltReason) : undefined;
    const waitsOn = (isEnforced && run.heldBy) || undefined;
    const state: ListedRun["state"] = (halt && !isTraced) || haltedByCheck ? "halted" : waitsOn ? "held" : "open";
    return {
      ...asRunSummary(run),
      state,
      /** Nothing can stop such a run, so it is not halted even when `halt` covers it. */
      isTraced,
      halt: halt && { id: halt.id, isDrill: halt.drillId !== null },
      /** The run, this one or an ancestor, that a check halted. */
      haltedByCheck: haltedByCheck && {
        reason: roster.has(haltedByCheck.agent) ? (haltedByCheck.haltReason as Reason) : undefined,
        run: shown(haltedByCheck),
      },
      waitsOn,
      latestHold: holds.findLast(({ runId }) => runId === run.id),
      parent: shown(ancestors[0]),
    };
  }
  return Promise.all(runs.map(withState));
}

/** The kill switch does not change the rows of the runs that it covers, so those are found from the halts. */
async function idsNearHalts(db: Db, roster: Roster, { agent, id, outcome, before }: RunFilter): Promise<number[]> {
  const wide = new Halts().with((await haltsNear(db.$unfiltered, undefined)).map(haltOf));
  const everyone = await db.$unfiltered.agent.findMany({ select: { name: true } });
  return idsOfRunsNearHalts(db.$unfiltered, {
    haltedAgents: everyone.map(({ name }) => name).filter((name) => wide.covering([{ agent: name }])),
    agents: [...roster.keys()].filter((name) => name === (agent ?? name)),
    prefix: id,
    outcome: outcome === "halt" ? undefined : outcome,
    before,
    limit: PAGE_SIZE + 1,
  });
}

async function idsToList(db: Db, roster: Roster, filter: RunFilter): Promise<number[]> {
  if (filter.state === "halted") return idsNearHalts(db, roster, filter);
  const ids = await idsOfRuns(db, filter);
  if (filter.outcome !== "halt" || filter.state) return ids;
  return [...new Set([...ids, ...(await idsNearHalts(db, roster, filter))])].sort((a, b) => b - a);
}

function matches(run: RunWithState, { state, outcome }: RunFilter): boolean {
  if (state === "held") return run.waitsOn !== undefined;
  if (state === "halted" || (outcome === "halt" && run.outcome !== "halt")) return run.state === "halted";
  return true;
}

/** The core passes the roster that it has in memory. */
export async function listRuns(db: Db, filter: RunFilter, known?: Roster) {
  const roster = known ?? (await loadRoster(db));
  const { rows: ids, next } = pageOf(await idsToList(db, roster, filter), (id) => id);
  const runs = await db.run.findMany({ where: { id: { in: ids } }, orderBy: { id: "desc" } });
  return { rows: (await withStates(db, roster, runs)).filter((run) => matches(run, filter)), next };
}
