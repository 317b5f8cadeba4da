import { z } from "zod";
import { readHead } from "@/lib/base/db/head";
import { clearOldPages, noteOldPages } from "@/lib/base/db/old-pages";
import type { Db } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { notFound, Problem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { eraseHaltReasons } from "@/lib/features/kill-switch/halts/erase-reasons";
import { eraseChoices, rebuildStaleHabits } from "@/lib/features/peers/erase-choices";
import { outputs } from "@/lib/features/peers/outputs";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import type { Erasure } from "./answers";
import { eraseEntries } from "./erase-entries";
import { describeErased, type ErasedRun, whatIsKept } from "./kept";
import { childrenOf, nextEntriesOfRuns, otherTurnsOf } from "./store";
import { abandonedErasures, type ErasureOrder, noteProgress } from "./unfinished";

const MAX_RUNS_PER_WRITE = 50;
/** Longer than a screen's query, and far shorter than a backup. */
const READER_WAIT_MS = 2 * SECOND_MS;

export const erasureSchema = z.object({
  reason: noteField,
  /** Also the other turns of its conversation. */
  conversation: z.boolean().default(false),
});

const idsOf = (runs: ErasedRun[]): number[] => runs.flatMap(({ id }) => id ?? []);

/** The run first, and then every run under it, of any agent. */
export async function runsCovered(
  db: Db,
  { agent, name, conversation }: Omit<ErasureOrder, "actor">,
): Promise<ErasedRun[]> {
  const run = await db.run.findUnique({ where: { agent_name: { agent, name } } });
  if (!run) {
    const where = { agent, run: name };
    if ((await db.draw.findFirst({ where })) ?? (await db.peerAction.findFirst({ where }))) return [{ agent, name }];
    throw notFound("run", name);
  }
  const runs: ErasedRun[] = [run, ...(conversation ? await otherTurnsOf(db, run) : [])];
  const byId = new Map(runs.map((each) => [each.id, each]));
  for (let parents = runs; parents.length > 0; ) {
    parents = await childrenOf(db, idsOf(parents));
    for (const child of parents) byId.set(child.id, child);
  }
  return [...byId.values()];
}

async function eraseCopies(tx: Tx, runs: ErasedRun[]) {
  const choices = await eraseChoices(tx.db, { OR: runs.map(({ agent, name }) => ({ agent, run: name })) });
  const reasons = await eraseHaltReasons(tx.db, { runId: { in: idsOf(runs) } });
  await noteOldPages(tx.db, "content");
  return { ...choices, ...reasons };
}

const interrupted = () =>
  new Problem(503, "erasure_interrupted", "This core is stopping. The erasure goes on by itself once a core runs.", {
    retryAfterSeconds: 1,
  });

async function carryOut(core: Core, order: ErasureOrder, reason?: string) {
  const runs = await runsCovered(core.db, order);
  const copies = { halts: 0, alerts: 0, draws: 0, peerActions: 0 };
  const sentTo = new Set<string>();
  let [seq, erased] = [order.seq ?? 0, 0];

  /** Format 1 explains missing content by an entry of the same run, so each run that loses some gets one. */
  function record(tx: Tx, run: ErasedRun, count: number): void {
    const facts = { erased: count, partOf: seq || undefined };
    const subject = { agent: run.agent, run: run.name, runId: run.id };
    const entry = tx.append(
      { kind: "content.erased", actor: order.actor, ...subject, facts },
      { content: seq ? undefined : { reason } },
    );
    seq ||= entry.seq;
    erased += count;
  }

  const batches = inBatchesOf(MAX_RUNS_PER_WRITE, runs);
  for (const some of batches) {
    // A live run goes on recording, and must not keep its erasure going for ever.
    let upTo: number | undefined;
    let reached = { runId: 0, seq: 0 };
    for (let more = true; more; ) {
      if (seq && core.stopping.aborted) throw interrupted();
      more = await core.writer.write(async (tx) => {
        const isFirst = upTo === undefined;
        if (upTo === undefined) {
          upTo = (await readHead(tx.db)).size;
          // These go first, since a step that a halt refuses quotes the halt's reason.
          const { sentTo: destinations, ...counts } = await eraseCopies(tx, some);
          for (const kind of ["halts", "alerts", "draws", "peerActions"] as const) copies[kind] += counts[kind];
          for (const destination of destinations) sentTo.add(destination);
        }
        const seqs = await nextEntriesOfRuns(tx.db, idsOf(some), reached, upTo);
        const byRun = await eraseEntries(tx, seqs);
        reached = [...byRun.values()].flat().find((entry) => entry.seq === seqs.at(-1)) ?? reached;
        for (const run of some) {
          const count = byRun.get(run.id ?? 0)?.length ?? 0;
          // The entry also tells other cores to read their halts again.
          if (count > 0 || (isFirst && run === some[0])) record(tx, run, count);
        }
        outputs.outdate(tx);
        await noteProgress(tx, { ...order, seq }, seqs.length === 0 && some === batches.at(-1));
        return seqs.length > 0;
      });
    }
  }
  return { seq, erased, runs, copies, sentTo: [...sentTo] };
}

export async function eraseRun(
  core: Core,
  actor: Actor,
  agent: string,
  name: string,
  { reason, conversation }: z.infer<typeof erasureSchema>,
): Promise<Erasure> {
  const { seq, erased, runs, copies, sentTo } = await carryOut(core, { actor, agent, name, conversation }, reason);
  await rebuildStaleHabits(core);
  const done = await clearOldPages(core.db, READER_WAIT_MS);
  const counts = { erased, runs: runs.length, copies };
  const kept = await whatIsKept(core.db, runs, { done, sentTo });
  return { seq, done, ...counts, message: describeErased(counts), kept };
}

/** Those that a crash, a restart or a failed write cut short. */
export async function finishErasures(core: Core): Promise<void> {
  for (const order of await abandonedErasures(core.db, core.now())) await carryOut(core, order);
  await rebuildStaleHabits(core);
}
