import { createHmac, timingSafeEqual } from "node:crypto";
import { conflict, invalid, notFound } from "@/lib/base/problem";
import type { Keys } from "@/lib/ledger/keyring";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { StepHead } from "@/lib/rules/step-head";
import { joinConversation } from "./accounts";
import { ancestorsOf, laterParentIdsOf, parentIdsOf } from "./ancestors";
import { beginRun, findRun, type Lineage, type LiveRun, runById } from "./live-runs";
import type { PlacedRun } from "./store";

const MAX_RUN_DEPTH = 32;
const MAX_PARENTS = 32;

/** A run's id is its place in the ledger, so a rotation keeps the tokens of earlier runs, and an old secret makes none for later ones. */
export const tokenFor = (keys: Keys, runId: number): string =>
  `c6p_${runId}_${createHmac("sha256", keys.accessKey("parent-token", runId)).update(String(runId)).digest("hex")}`;

/** One agent's run. */
interface Taker {
  agent: string;
  run: string;
}

/** Its run is the one that handed a task to the taker, and it is good for that taker alone. */
const handoffTokenFor = (keys: Keys, runId: number, { agent, run }: Taker): string =>
  `c6h_${runId}_${createHmac("sha256", tokenFor(keys, runId)).update(`${agent}\n${run}`).digest("hex")}`;

export const isHandoffToken = (token: string): boolean => token.startsWith("c6h_");

const runIdIn = (token: string): number => Number(token.split("_")[1]);

/** The run may have begun on another core, after a rotation that this one has not heard of yet. */
async function awaitKeyOfRun(store: Store, runId: number): Promise<void> {
  if (runId > store.writer.size) await store.writer.catchUp();
  await store.followKeys();
}

/** Comes before `readParentToken`. */
export const awaitKeyOfToken = (store: Store, token: string): Promise<void> => awaitKeyOfRun(store, runIdIn(token));

/** Whoever holds it can start runs that draw on this run's budget and stop when it is halted. */
export async function issueParentToken(store: Store, agent: string, name: string) {
  const run = await store.db.run.findUnique({ where: { agent_name: { agent, name } }, select: { id: true } });
  if (!run) throw notFound("run", name);
  await awaitKeyOfRun(store, run.id);
  return { parentToken: tokenFor(store, run.id) };
}

export async function issueHandoffToken(store: Store, runId: number, taker: Taker): Promise<string> {
  await awaitKeyOfRun(store, runId);
  return handoffTokenFor(store, runId, taker);
}

export function readParentToken(store: Store, token: string, taker?: Taker): number {
  const runId = runIdIn(token);
  const issued = taker && isHandoffToken(token) ? handoffTokenFor(store, runId, taker) : tokenFor(store, runId);
  const [given, expected] = [Buffer.from(token), Buffer.from(issued)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw invalid("parentToken", "was not issued by this server");
  return runId;
}

export async function lineageOf(tx: Tx, run: LiveRun): Promise<Lineage> {
  const lineage: Lineage = [run];
  await ancestorsOf(run.row, async (id) => {
    const ancestor = await runById(tx, id);
    lineage.push(ancestor);
    return ancestor.row;
  });
  return lineage;
}

/** Empty for a run that has not begun. */
export async function lineageByName(tx: Tx, agent: string, name: string | undefined): Promise<LiveRun[]> {
  const run = name === undefined ? undefined : await findRun(tx, agent, name);
  return run ? lineageOf(tx, run) : [];
}

async function namedParent(
  tx: Tx,
  agent: string,
  { parentRun }: StepHead,
  tokenRunId?: number,
): Promise<LiveRun | undefined> {
  if (tokenRunId !== undefined && parentRun !== undefined)
    throw invalid("parentRun", "cannot be given together with parentToken");
  if (tokenRunId !== undefined) return runById(tx, tokenRunId);
  if (parentRun === undefined) return undefined;
  const parent = await findRun(tx, agent, parentRun);
  if (!parent)
    throw invalid("parentRun", `${agent} has no run ${JSON.stringify(parentRun)}. A run begins with its first step.`);
  return parent;
}

interface Hints {
  tokenRunId?: number;
  follows?: string;
  parentId?: number;
}

type Place =
  | { lineage: Lineage; newParent?: Lineage }
  | { ancestors: LiveRun[]; earlierTurn?: LiveRun; conversation: string | null };

/** The agent did not ask for this parent, so a long chain of handoffs must not refuse its step. */
async function lineageOfGiver(tx: Tx, id: number): Promise<Lineage> {
  const lineage = await lineageOf(tx, await runById(tx, id));
  return lineage[1] && lineage.length >= MAX_RUN_DEPTH ? lineageOfGiver(tx, lineage[1].row.id) : lineage;
}

/** A giver is a further parent, unless the run is under it already, or has its own task back from it. */
async function placeOfBegun(tx: Tx, run: LiveRun, giverId: number | undefined): Promise<Place> {
  const parentIds = parentIdsOf(run.row);
  const lineage: Lineage = parentIds.length === 0 ? [run] : await lineageOf(tx, run);
  if (giverId === undefined) return { lineage };
  const newParent = await lineageOfGiver(tx, giverId);
  const holds = (runs: Lineage, [{ row }]: Lineage) => runs.some((other) => other.row.id === row.id);
  if (holds(lineage, newParent) || holds(newParent, lineage)) return { lineage };
  if (parentIds.length >= MAX_PARENTS)
    throw conflict("run_full", `A run takes tasks from at most ${MAX_PARENTS} others. Start a new run.`, "run");
  return { lineage, newParent };
}

/** An adapter's run begins before the model proxy has seen who handed it the task. That one is still its parent. */
function addParent(run: LiveRun, id: number): void {
  const { row } = run;
  if (row.parentId === null && id < row.id) row.parentId = id;
  else row.laterParentIds = JSON.stringify([...laterParentIdsOf(row), id]);
  run.hasNewParent = true;
}

/** Where the step's run stands, or would if it began now. It changes nothing, and makes every refusal. */
async function placeOf(
  tx: Tx,
  agent: string,
  step: StepHead,
  { tokenRunId, follows, parentId }: Hints,
): Promise<Place> {
  const parent =
    (tokenRunId ?? step.parentRun) === undefined ? undefined : await namedParent(tx, agent, step, tokenRunId);
  const existing = await findRun(tx, agent, step.run);
  const path = tokenRunId === undefined ? "parentRun" : "parentToken";
  const isHandoff = step.stage === "observe" && step.source?.channel === "handoff";
  if (existing) {
    const isOther = parent !== undefined && !parentIdsOf(existing.row).includes(parent.row.id);
    if (isOther && !isHandoff)
      throw conflict("parent_changed", "After its first step, only a handoff gives a run another parent.", path);
    return placeOfBegun(tx, existing, isOther ? parent.row.id : parentId);
  }
  const giverId = parent ? (isHandoff ? tokenRunId : undefined) : parentId;
  let ancestors: LiveRun[] = [];
  if (giverId !== undefined) ancestors = await lineageOfGiver(tx, giverId);
  else if (parent) ancestors = await lineageOf(tx, parent);
  if (ancestors.length >= MAX_RUN_DEPTH) throw invalid(path, `runs nest at most ${MAX_RUN_DEPTH} deep`);
  const earlierTurn = follows === undefined ? undefined : await findRun(tx, agent, follows);
  return { ancestors, earlierTurn, conversation: step.conversation ?? earlierTurn?.row.conversation ?? null };
}

/** Finds the step's run, or begins it. */
export async function openLineage(tx: Tx, agent: string, step: StepHead, hints: Hints): Promise<Lineage> {
  const place = await placeOf(tx, agent, step, hints);
  if ("lineage" in place) {
    const { lineage, newParent } = place;
    if (newParent) addParent(lineage[0], newParent[0].row.id);
    return newParent ? lineageOf(tx, lineage[0]) : lineage;
  }
  const { ancestors, earlierTurn, conversation } = place;
  const run = beginRun(tx, { agent, name: step.run, parentId: ancestors[0]?.row.id ?? null, conversation });
  if (earlierTurn) joinConversation(tx, run, earlierTurn);
  return [run, ...ancestors];
}

/** The rows of the lineage that `openLineage` would give, with no run begun. */
export async function lineageAhead(tx: Tx, agent: string, step: StepHead, hints: Hints): Promise<PlacedRun[]> {
  const place = await placeOf(tx, agent, step, hints);
  if ("lineage" in place) return [...new Set([...place.lineage, ...(place.newParent ?? [])])].map(({ row }) => row);
  const { ancestors, earlierTurn, conversation } = place;
  const conversationId = earlierTurn ? (earlierTurn.row.conversationId ?? earlierTurn.row.id) : null;
  const own = { id: tx.nextSeq, agent, conversation, conversationId, parentId: ancestors[0]?.row.id ?? null };
  return [own, ...ancestors.map(({ row }) => row)];
}
