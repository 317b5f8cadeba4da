// The latest steps of a conversation, for a model to read. Their content passes through unparsed.
import type { Db, Entry } from "@/lib/base/db/types";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { runById } from "./live-runs";
import { historyKeysOf } from "./shared-history";
import type { StepLeaf } from "./step-entry";
import { idsOfRunsAround, leavesOfStepsSince, sizesOfLatestSteps, type Turn } from "./store";

export const MAX_TRANSCRIPT_STEPS = 500;
/** About 50,000 tokens. */
export const MAX_TRANSCRIPT_BYTES = 200_000;
/** One long result must not push out all that came before it. */
const MAX_STEP_BYTES = MAX_TRANSCRIPT_BYTES / 2;

export interface Transcript {
  /** Oldest first. One that was erased, or is too long, has no content. */
  entries: Pick<Entry, "leaf" | "content">[];
  isWhole: boolean;
  /** The position of the last of them, or 0. */
  upTo: number;
}

const keyOf = (agent: string, run: string, step: string): string => `${agent}\0${run}\0${step}`;

/** Every step once, as it last stood, except for `own` and those of agents that are not to be seen. */
export async function readTranscript(
  db: Db,
  lineage: Turn[],
  own: Record<"agent" | "run" | "id", string>,
  isSeen: (agent: string) => boolean,
): Promise<Transcript> {
  const latest = await sizesOfLatestSteps(db, lineage, MAX_TRANSCRIPT_STEPS + 1);
  let total = 0;
  const shown = latest.slice(0, MAX_TRANSCRIPT_STEPS).filter(({ bytes }) => {
    if (bytes <= MAX_STEP_BYTES) total += bytes;
    return total <= MAX_TRANSCRIPT_BYTES;
  });
  const among = (rows: typeof shown) => ({ seq: { in: rows.map(({ seq }) => seq) } });
  const short = among(shown.filter(({ bytes }) => bytes <= MAX_STEP_BYTES));
  const contents = await db.entry.findMany({ where: short, select: { seq: true, content: true } });
  const contentAt = new Map(contents.map(({ seq, content }) => [seq, content]));

  const [told, entries] = [new Set<string | number>([keyOf(own.agent, own.run, own.id)]), [] as Transcript["entries"]];
  let [upTo, isWhole] = [0, shown.length === latest.length];
  for (const { leaf } of await db.entry.findMany({
    where: among(shown),
    select: { leaf: true },
    orderBy: { seq: "desc" },
  })) {
    const { seq, agent, run, step, facts } = expectKind(parseLeaf(leaf), "step");
    if (told.has(keyOf(agent, run, step)) || told.has(seq)) continue;
    told.add(keyOf(agent, run, step)).add(facts?.repeats ?? seq);
    if (isSeen(agent)) entries.unshift({ leaf, content: contentAt.get(seq) ?? null });
    else isWhole = false;
    upTo ||= seq;
  }
  return { entries, isWhole, upTo };
}

/** Under the lock: whether the conversation has such an observation or decision at `seq` or later. */
export async function hasStepSince(
  tx: Tx,
  lineage: Turn[],
  seq: number,
  matches: (leaf: StepLeaf) => boolean,
): Promise<boolean> {
  const stored = await leavesOfStepsSince(tx.db, lineage, seq, MAX_TRANSCRIPT_STEPS);
  if (stored.length === MAX_TRANSCRIPT_STEPS) return true;
  if (stored.some((leaf) => matches(expectKind(parseLeaf(leaf), "step")))) return true;
  // The steps of this same commit are not in the store yet, and neither are the runs that they began.
  const pending = tx.appended
    .flatMap((leaf) => (leaf.kind === "step" && leaf.seq >= seq ? [expectKind(leaf, "step")] : []))
    .filter((leaf) => (leaf.stage === "observe" || leaf.stage === "decide") && matches(leaf));
  if (pending.length === 0) return false;
  const ids = new Set([...(await idsOfRunsAround(tx.db, lineage)), ...lineage.map(({ id }) => id)]);
  const keys = new Set(lineage.flatMap(historyKeysOf));
  for (const { runId } of pending) {
    const { row } = await runById(tx, runId);
    if (ids.has(runId) || ids.has(row.parentId ?? runId) || historyKeysOf(row).some((key) => keys.has(key)))
      return true;
  }
  return false;
}
