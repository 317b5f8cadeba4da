// The calls of the conversations that rules have asked about: a bounded cache over the ledger. Steps that this core
// records keep a log up to date. Those of another core are read when a rule next needs them.

import { LRUCache } from "lru-cache";
import type { Core } from "@/lib/features/core";
import { anyOf } from "@/lib/ledger/kinds";
import type { Cache } from "@/lib/ledger/memory";
import { firstPage } from "@/lib/ledger/pages";
import type { Tx } from "@/lib/ledger/transaction";
import { CallLog, type LoggedStep } from "@/lib/rules/run/call-log";
import type { StepTexts } from "@/lib/rules/run/step-texts";
import { conversationKeysOf } from "./conversation-keys";
import type { Errand } from "./errand";
import { loggedStep } from "./logged-step";
import type { Participant, Participation, PendingStep, RecordedStep } from "./participant";
import readCalls from "./read-calls.worker";
import { historyKeysOf } from "./shared-history";
import { type PlacedRun, runsAbove, sizesOfStepsAround, stepsOfTurnsAt } from "./store";

const KIB = 1024;
/** In characters of JSON, and bytes of what is kept parsed. */
const MAX_LOGS_SIZE = 64 * KIB * KIB;
const MAX_UNSTORED_SIZE = 32 * KIB * KIB;
/** Sizes are rounded up to this, so that most steps need not tell the cache. */
const SIZE_UNIT = 8 * KIB;
/** A log that lacks more than this catches up outside the lock. */
const UNDER_LOCK = { steps: 32, bytes: 16 * KIB };
const PAGE = { steps: 200, bytes: 1024 * KIB };
const STEPS_PER_SEARCH = 5000;

interface LiveLog {
  name: string;
  /** A step belongs in it if its run, or an ancestor, has one of these. */
  keys: string[];
  calls: CallLog;
  readTo: number;
  /** It has lacked no step up to here. */
  wholeTo: number;
  /** A run has joined after its first steps, so it must be read again from the start. */
  hasHole?: true;
  /** The cache's, while it lacks no step. */
  generation: number | undefined;
  runIds: Set<number | undefined>;
  size: number;
}

const sizeOfTexts = (texts: StepTexts): number =>
  Object.values(texts).reduce((sum, { sent = "", stored }) => sum + sent.length + (stored?.text.length ?? 0), 200);

class CallLogs {
  /** Goes up whenever another writer appends a step. */
  generation = 0;
  readonly byKey = new Map<string, Set<LiveLog>>();
  readonly byName = new LRUCache<string, LiveLog>({
    maxSize: MAX_LOGS_SIZE,
    dispose: (log) => {
      for (const key of log.keys)
        if (this.byKey.get(key)?.delete(log) && !this.byKey.get(key)?.size) this.byKey.delete(key);
    },
  });
  /** By position: values as they were sent, where the ledger has less. They are never written anywhere. */
  readonly unstored = new LRUCache<number, StepTexts>({ maxSize: MAX_UNSTORED_SIZE, sizeCalculation: sizeOfTexts });

  keep(log: LiveLog): LiveLog {
    // The cache takes a new size only with a new value.
    this.byName.delete(log.name);
    this.byName.set(log.name, log, { size: log.size });
    for (const key of log.keys) this.byKey.set(key, (this.byKey.get(key) ?? new Set()).add(log));
    return log;
  }

  add(log: LiveLog, step: LoggedStep): void {
    if (step.seq <= log.readTo) return;
    if ((step.runId ?? 0) <= log.wholeTo && !log.runIds.has(step.runId)) log.hasHole = true;
    if (log.generation === this.generation) log.wholeTo = step.seq;
    log.calls.add({ ...step, texts: this.unstored.get(step.seq) ?? step.texts });
    log.readTo = step.seq;
    log.runIds.add(step.runId);
    this.weigh(log);
  }

  weigh(log: LiveLog): void {
    const size = (1 + Math.floor(log.calls.size / SIZE_UNIT)) * SIZE_UNIT;
    if (size !== log.size && this.byName.peek(log.name) === log) this.keep(Object.assign(log, { size }));
  }
}

const callLogs: Cache<CallLogs> = {
  create: () => new CallLogs(),
  survives(logs, kinds) {
    if (kinds.includes("step")) logs.generation += 1;
    return !kinds.some(anyOf("content.*"));
  },
};

async function readOutsideLock(core: Core, logs: CallLogs, log: LiveLog, lineage: PlacedRun[]): Promise<void> {
  const sizes = await sizesOfStepsAround(core.db, lineage, log.readTo, { limit: STEPS_PER_SEARCH, inOrder: true });
  while (sizes.length > 0) {
    const page = sizes.splice(0, firstPage(sizes.slice(0, PAGE.steps), PAGE.bytes).length);
    const rows = await stepsOfTurnsAt(core.db, page);
    const load = { lane: lineage[0]?.agent ?? "", bytes: bytesOf(page) };
    for (const step of await core.pool.run(readCalls, rows, load)) logs.add(log, step);
  }
}

const bytesOf = (sizes: { bytes: number }[]): number => sizes.reduce((sum, { bytes }) => sum + bytes, 0);

/** The log of a run's conversation, whole up to now, or else the errand that reads more of it. */
export async function callLogOf(tx: Tx, lineage: PlacedRun[]): Promise<CallLog | Errand> {
  const logs = tx.cache(callLogs);
  const name = JSON.stringify(conversationKeysOf(lineage));
  let log = logs.byName.get(name);
  if (log?.generation === logs.generation && !log.hasHole) return log.calls;

  if (tx.appended.length > 0) await tx.writeGathered();
  const keys = conversationKeysOf([...lineage, ...(await runsAbove(tx.db, lineage))]);
  if (log?.keys.length !== keys.length || log.hasHole) {
    const unread = { readTo: 0, wholeTo: 0, generation: undefined, runIds: new Set<number>() };
    const fresh: LiveLog = { name, keys, size: SIZE_UNIT, calls: new CallLog(() => logs.weigh(fresh)), ...unread };
    log = logs.keep(fresh);
  }
  const behind = Object.assign(log, { generation: undefined });
  const sizes = await sizesOfStepsAround(tx.db, lineage, log.readTo, { limit: UNDER_LOCK.steps + 1, inOrder: false });
  if (sizes.length > UNDER_LOCK.steps || bytesOf(sizes) > UNDER_LOCK.bytes)
    return (core) => readOutsideLock(core, logs, behind, lineage);
  const rows = sizes.length > 0 ? await stepsOfTurnsAt(tx.db, sizes) : [];
  for (const step of readCalls.work(rows)) logs.add(log, step);
  Object.assign(log, { generation: logs.generation, wholeTo: tx.nextSeq - 1 });
  return log.hasHole ? callLogOf(tx, lineage) : log.calls;
}

function addToLogs({ tx, lineage }: PendingStep, { leaf }: RecordedStep, texts: StepTexts | undefined): void {
  const logs = tx.cache(callLogs);
  if (texts && Object.values(texts).some(({ sent, stored, gap }) => sent && (stored ?? gap)))
    logs.unstored.set(leaf.seq, texts);
  if (logs.byKey.size === 0) return;
  const [{ row }] = lineage;
  // As in `runsAround`, a run lies under its first parent alone. Those come first in a lineage.
  const rows = lineage.slice(0, lineage.findIndex((run) => run.row.parentId === null) + 1).map((run) => run.row);
  const isNewChild = row.parentId !== null && (row.steps === 1 || leaf.facts?.source === "PEER_INFLUENCED");
  for (const log of new Set(rows.flatMap(historyKeysOf).flatMap((key) => [...(logs.byKey.get(key) ?? [])]))) {
    // A turn that was handed over brings its parent's calls into the conversation.
    const mayWiden = isNewChild && conversationKeysOf(rows).some((key) => !log.keys.includes(key));
    if (mayWiden || !texts) log.generation = undefined;
    else if (log.generation === logs.generation) logs.add(log, loggedStep(leaf, row, texts));
  }
}

const UNREAD_BY_RULES: Participation = { recorded: (pending, recorded) => addToLogs(pending, recorded, undefined) };

export const logCalls: Participant = (_step, _agent, _store, { texts }) =>
  texts ? { recorded: (pending, recorded) => addToLogs(pending, recorded, texts) } : UNREAD_BY_RULES;

/** After an erasure, so that no rule goes on seeing what was erased. */
export function forgetCalls(tx: Tx, erased: { seq: number; runId: number }[]): void {
  const { byName, unstored } = tx.cache(callLogs);
  const runIds = [...new Set(erased.map(({ runId }) => runId))];
  for (const { seq } of erased) unstored.delete(seq);
  for (const log of [...byName.values()])
    if (log.generation === undefined || runIds.some((id) => log.runIds.has(id))) byName.delete(log.name);
}
