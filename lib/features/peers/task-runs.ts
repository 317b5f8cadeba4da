// A task is a run with its parents and children, and the runs that colleagues handed words to or took them from.
import type { Db } from "@/lib/base/db/types";
import { parentIdsOf } from "@/lib/features/runs/ancestors";
import { whereKind } from "@/lib/ledger/kinds";
import { isKind, type Leaf, parseLeaf } from "@/lib/ledger/leaf";

const MAX_TASK_RUNS = 50;
const MAX_ENTRIES_PER_RUN = 500;

export interface TaskRun {
  id: number;
  agent: string;
  name: string;
  parentIds: number[];
  /** Its steps and provenance receipts, in order. */
  leaves: Leaf[];
}

async function leavesWhere(db: Db, where: object, take: number): Promise<Leaf[]> {
  const rows = await db.entry.findMany({ where, select: { leaf: true }, orderBy: { seq: "asc" }, take });
  return rows.map(({ leaf }) => parseLeaf(leaf));
}

const fromColleagues = (leaves: Leaf[]) =>
  leaves.flatMap((leaf) => (isKind(leaf, "provenance.recorded") && leaf.facts.teammate ? leaf : []));

async function neighboursOf(db: Db, { id, parentIds, leaves }: TaskRun): Promise<(number | undefined)[]> {
  const take = MAX_TASK_RUNS;
  const children = await db.run.findMany({ where: { parentId: id }, select: { id: true }, take });
  const readers = await db.provenance.groupBy({
    by: ["runId"],
    where: { originRunId: id },
    _min: { receiptSeq: true },
    orderBy: { runId: "asc" },
    take,
  });
  const receipts = await leavesWhere(db, { seq: { in: readers.map(({ _min }) => _min.receiptSeq ?? 0) } }, take);
  return [
    ...parentIds,
    ...children.map((child) => child.id),
    ...fromColleagues(leaves).map(({ facts }) => facts.origin?.runId),
    ...fromColleagues(receipts).map(({ runId }) => runId),
  ];
}

/** Oldest first. Empty for a run that does not exist. */
export async function taskRunsOf(db: Db, runId: number): Promise<{ runs: TaskRun[]; truncated: boolean }> {
  const [ids, runs] = [new Set([runId]), [] as TaskRun[]];
  for (const id of ids) {
    if (runs.length === MAX_TASK_RUNS) break;
    const row = await db.run.findUnique({ where: { id } });
    if (!row) continue;
    const leaves = await leavesWhere(
      db,
      { runId: id, OR: [whereKind("step"), whereKind("provenance.recorded")] },
      MAX_ENTRIES_PER_RUN,
    );
    const run = { id, agent: row.agent, name: row.name, parentIds: parentIdsOf(row), leaves };
    runs.push(run);
    for (const other of await neighboursOf(db, run)) if (other) ids.add(other);
  }
  const truncated = ids.size > MAX_TASK_RUNS || runs.some(({ leaves }) => leaves.length === MAX_ENTRIES_PER_RUN);
  return { runs: runs.sort((a, b) => a.id - b.id), truncated };
}
