// A live run's history, at a cost that does not grow with the run: its summary, the entries since then,
// and the older steps that a step names. Only a run whose summary is gone is read from the start, a page to a write.

import type { Batch } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { idsOf, type PastStep, type RunHistory } from "@/lib/rules/run/history";
import { findRun, type LiveRun, resizeRun, saveRun } from "./live-runs";
import { eventOf, type PastRow, readSummary, readThreads, writeSummary } from "./run-summary";
import { historyAfter } from "./store";

/** A run is summarised each time it has gained this many entries, or this many bytes in memory. */
export const ENTRIES_PER_SUMMARY = 256;
const BYTES_PER_SUMMARY = 1024 * 1024;
/** More than a summary leaves, so that one page brings a run up to date. */
export const ENTRIES_PER_READ = ENTRIES_PER_SUMMARY + 64;

/** Rough sizes in memory. */
const ID_BYTES = 100;
const bytesOf = (notes: string | null | undefined): number => 400 + 2 * (notes?.length ?? 0);

function adoptSummary(run: LiveRun, { history, seq, bytes }: { history: RunHistory; seq: number; bytes: number }) {
  Object.assign(run, { history, historySeq: seq, summarySeq: seq, summaryBytes: bytes, recentBytes: 0 });
}

/** At the end of the commit, when no step is left that could refuse and undo the write. */
const dueSummaries: Batch<Map<LiveRun, Tx>> = {
  create: () => new Map(),
  async flush(_db, runs) {
    for (const [run, tx] of runs) {
      adoptSummary(run, await writeSummary(tx, run.row.id, run.historySeq, run.history));
      resizeRun(tx, run);
    }
  },
};

function grow(tx: Tx, run: LiveRun, bytes: number): void {
  run.recentBytes += bytes;
  resizeRun(tx, run);
  const { steps, lapses } = run.history.plain;
  if (steps.length + lapses.length >= ENTRIES_PER_SUMMARY || run.recentBytes >= BYTES_PER_SUMMARY)
    tx.batch(dueSummaries).set(run, tx);
}

const bytesIn = (rows: PastRow[]): number => rows.reduce((sum, { notes }) => sum + bytesOf(notes), 0);

async function restore(tx: Tx, run: LiveRun, ids: string[]): Promise<void> {
  const unknown = run.history.unknown(ids);
  if (unknown.length === 0) return;
  const rows = await readThreads(tx.db, run.row.id, run.summarySeq, unknown);
  run.history.restore(
    unknown,
    rows.map((row) => eventOf(tx, row)),
  );
  grow(tx, run, unknown.length * ID_BYTES + bytesIn(rows));
}

const isCurrent = (run: LiveRun): boolean => run.historySeq >= run.row.lastSeq;

async function readPage(tx: Tx, run: LiveRun): Promise<void> {
  const { id, steps, lastSeq } = run.row;
  if (run.historySeq === 0 || steps - run.history.length > ENTRIES_PER_SUMMARY) {
    const summary = await readSummary(tx, id, run.historySeq);
    if (summary) adoptSummary(run, summary);
  }
  const rows = await historyAfter(tx.db, id, run.historySeq, ENTRIES_PER_READ);
  const events = rows.map((row) => eventOf(tx, row));
  await restore(tx, run, events.flatMap(idsOf));
  for (const event of events) run.history.add(event);
  run.historySeq = (rows.length === ENTRIES_PER_READ && events.at(-1)?.seq) || lastSeq;
  grow(tx, run, bytesIn(rows));
}

/** Reads a page of what a run's history lacks, and says whether there is more. Then `writeWithHistory` reads on. */
export async function isFarBehind(tx: Tx, agent: string, name: string): Promise<boolean> {
  const run = await findRun(tx, agent, name);
  if (!run || isCurrent(run)) return false;
  await readPage(tx, run);
  return !isCurrent(run);
}

/** Runs an operation in the agent's lane once the run's history is at hand. Halts and other steps go between its pages. */
export async function writeWithHistory<Result>(
  { writer }: Store,
  agent: string,
  name: string,
  operation: (tx: Tx) => Promise<Result> | Result,
): Promise<Result> {
  for (;;) {
    const done = await writer.writeGrouped(agent, async (tx) =>
      (await isFarBehind(tx, agent, name)) ? undefined : { result: await operation(tx) },
    );
    if (done) return done.result;
  }
}

/** It can be asked about `ids`, and about the decision or act that goes with each. */
export async function historyOf(tx: Tx, run: LiveRun, ids: string[] = []): Promise<RunHistory> {
  while (!isCurrent(run)) await readPage(tx, run);
  const { history } = run;
  if (run.summarySeq === 0) return history;
  await restore(tx, run, ids);
  await restore(tx, run, history.relatedTo(ids));
  return history;
}

/** For a step that was just appended, with its notes as they are stored. It saves the run's row too. */
export function addToHistory(tx: Tx, run: LiveRun, step: PastStep, notes: string | undefined): void {
  run.history.add(step);
  run.historySeq = step.seq;
  saveRun(tx, run);
  grow(tx, run, bytesOf(notes));
}
