// A run shares its history with the other turns of its conversation, and has that of its ancestors and their turns.
// A call needs it only after an injection, and few conversations hold one, so the others cost no query.

import type { Run } from "@/lib/base/db/types";
import { defineStepIndex } from "@/lib/ledger/step-index";
import type { Tx } from "@/lib/ledger/transaction";
import { hasInjectionMarks } from "@/lib/rules/judging/erased-notes";
import type { RunHistory } from "@/lib/rules/run/history";
import { type Lineage, runById } from "./live-runs";
import type { Participant, Participation } from "./participant";
import { historyOf } from "./run-history";
import { latestTurns, runsMarkedAfter, type Turn } from "./store";

const MAX_MARKED_KEPT = 50_000;
/** Of one conversation: the latest turns that hold an injection, and the latest of any kind. */
const MAX_MARKED_TURNS = 32;
const MAX_TURNS = 64;
/** Turns without an injection only show what was known before one, and are read up to this many steps. */
const MAX_UNMARKED_STEPS = 5000;

/** Runs that have a key in common are turns of one conversation. A conversation's id is that of its first run. */
export const historyKeysOf = ({ id, agent, conversation, conversationId }: Turn): string[] =>
  [`${conversationId ?? id}`].concat(conversation === null ? [] : `${agent}\0${conversation}`);

interface Marked {
  /** By history key, the latest run that holds an injection. */
  runIds: Map<string, number>;
  /** False once there are too many to keep. The store is then asked each time. */
  isWhole: boolean;
}

function addMarked(marked: Marked, run: Turn): void {
  if (marked.runIds.size >= MAX_MARKED_KEPT) Object.assign(marked, { runIds: new Map(), isWhole: false });
  for (const key of historyKeysOf(run)) marked.runIds.set(key, run.id);
}

const markedRuns = defineStepIndex<Marked>({
  create: () => ({ runIds: new Map(), isWhole: true }),
  async catchUp({ db }, marked, readTo) {
    for (const run of await runsMarkedAfter(db, readTo, MAX_MARKED_KEPT + 1)) addMarked(marked, run);
  },
});

const isTurn = ({ conversation, conversationId }: Turn): boolean => (conversation ?? conversationId) !== null;

async function markedTurns(tx: Tx, run: Turn): Promise<number[]> {
  return (await latestTurns(tx.db, run, { marked: true, limit: MAX_MARKED_TURNS })).map(({ id }) => id);
}

async function unmarkedTurns(tx: Tx, run: Turn): Promise<number[]> {
  let steps = 0;
  const fitting = (await latestTurns(tx.db, run, { marked: false, limit: MAX_TURNS })).filter((turn) => {
    steps += turn.steps;
    return steps <= MAX_UNMARKED_STEPS;
  });
  return fitting.map(({ id }) => id);
}

async function turnsToRead(tx: Tx, run: Run, { runIds, isWhole }: Marked): Promise<number[]> {
  const known = historyKeysOf(run).flatMap((key) => runIds.get(key) ?? []);
  if (known.length === 0 && isWhole) return [];
  if (!isTurn(run)) return known;
  const marked = known.concat(await markedTurns(tx, run));
  return marked.length === 0 ? [] : marked.concat(await unmarkedTurns(tx, run));
}

async function historiesOf(tx: Tx, ids: Iterable<number>): Promise<RunHistory[]> {
  const histories: RunHistory[] = [];
  for (const id of ids) histories.push(await historyOf(tx, await runById(tx, id)));
  return histories;
}

/** The latest turns of the run's conversation, but for itself. */
export async function otherTurns(tx: Tx, run: Turn): Promise<RunHistory[]> {
  const ids = isTurn(run) ? [...(await markedTurns(tx, run)), ...(await unmarkedTurns(tx, run))] : [];
  return historiesOf(
    tx,
    ids.filter((id) => id !== run.id),
  );
}

/** Empty unless one of them, or the run itself, holds an injection. */
async function sharedHistories(tx: Tx, lineage: Lineage): Promise<RunHistory[]> {
  const marked = await markedRuns.read(tx);
  const ids = new Set<number>();
  for (const { row } of lineage) for (const id of await turnsToRead(tx, row, marked)) ids.add(id);
  if (ids.size === 0 && lineage.every(({ row }) => row.markedSeq === null)) return [];
  for (const { row } of lineage) ids.add(row.id);
  ids.delete(lineage[0].row.id);
  return historiesOf(tx, ids);
}

const NOTHING_SHARED = {};

const READING: Participation = {
  recorded({ tx, lineage: [{ row }] }, { leaf, judgement }) {
    if (!hasInjectionMarks(judgement.notes)) return undefined;
    row.markedSeq = leaf.seq;
    return markedRuns.read(tx).then((marked) => addMarked(marked, row));
  },
};

const CALLING: Participation = {
  ...READING,
  circumstances({ tx, lineage }) {
    const { parentId, conversation, conversationId } = lineage[0].row;
    if ((parentId ?? conversation ?? conversationId) === null) return NOTHING_SHARED;
    return sharedHistories(tx, lineage).then((shared) => ({ shared }));
  },
};

export const shareHistory: Participant = (step) => ("tool" in step && step.tool !== undefined ? CALLING : READING);
