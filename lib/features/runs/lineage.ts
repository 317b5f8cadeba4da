import { createHmac, timingSafeEqual } from "node:crypto";
import { conflict, invalid, notFound } from "@/lib/base/problem";
import type { Keys } from "@/lib/ledger/keyring";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { StepHead } from "@/lib/rules/step-head";
import { joinConversation } from "./accounts";
import { beginRun, findRun, type Lineage, type LiveRun, runById } from "./live-runs";
import type { PlacedRun } from "./store";

const MAX_RUN_DEPTH = 32;

/** A run's id is its place in the ledger, so a rotation keeps the tokens of earlier runs, and an old secret makes none for later ones. */
export const tokenFor = (keys: Keys, runId: number): string =>
  `c6p_${runId}_${createHmac("sha256", keys.accessKey("parent-token", runId)).update(String(runId)).digest("hex")}`;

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

export function readParentToken(store: Store, token: string): number {
  const runId = runIdIn(token);
  const [given, expected] = [Buffer.from(token), Buffer.from(tokenFor(store, runId))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw invalid("parentToken", "was not issued by this server");
  return runId;
}

export async function lineageOf(tx: Tx, run: LiveRun): Promise<Lineage> {
  const lineage: Lineage = [run];
  for (let parentId = run.row.parentId; parentId !== null; ) {
    const parent = await runById(tx, parentId);
    lineage.push(parent);
    parentId = parent.row.parentId;
  }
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

type Place = { lineage: Lineage } | { ancestors: LiveRun[]; earlierTurn?: LiveRun; conversation: string | null };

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
  if (existing) {
    if (parent && parent.row.id !== existing.row.parentId)
      throw conflict("parent_changed", "A run's parent is fixed by its first step.", path);
    return { lineage: existing.row.parentId === null ? [existing] : await lineageOf(tx, existing) };
  }
  let ancestors: LiveRun[] = parent ? await lineageOf(tx, parent) : [];
  // The agent did not ask for this parent, so a long chain of handoffs must not refuse its step.
  if (!parent && parentId !== undefined)
    ancestors = (await lineageOf(tx, await runById(tx, parentId))).slice(1 - MAX_RUN_DEPTH);
  if (ancestors.length >= MAX_RUN_DEPTH) throw invalid(path, `runs nest at most ${MAX_RUN_DEPTH} deep`);
  const earlierTurn = follows === undefined ? undefined : await findRun(tx, agent, follows);
  return { ancestors, earlierTurn, conversation: step.conversation ?? earlierTurn?.row.conversation ?? null };
}

/** Finds the step's run, or begins it. */
export async function openLineage(tx: Tx, agent: string, step: StepHead, hints: Hints): Promise<Lineage> {
  const place = await placeOf(tx, agent, step, hints);
  if ("lineage" in place) return place.lineage;
  const { ancestors, earlierTurn, conversation } = place;
  const run = beginRun(tx, { agent, name: step.run, parentId: ancestors[0]?.row.id ?? null, conversation });
  if (earlierTurn) joinConversation(tx, run, earlierTurn);
  return [run, ...ancestors];
}

/** The rows of the lineage that `openLineage` would give, with no run begun. */
export async function lineageAhead(tx: Tx, agent: string, step: StepHead, hints: Hints): Promise<PlacedRun[]> {
  const place = await placeOf(tx, agent, step, hints);
  if ("lineage" in place) return place.lineage.map(({ row }) => row);
  const { ancestors, earlierTurn, conversation } = place;
  const conversationId = earlierTurn ? (earlierTurn.row.conversationId ?? earlierTurn.row.id) : null;
  const own = { id: tx.nextSeq, agent, conversation, conversationId, parentId: ancestors[0]?.row.id ?? null };
  return [own, ...ancestors.map(({ row }) => row)];
}
