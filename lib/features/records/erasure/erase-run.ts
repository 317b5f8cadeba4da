import { z } from "zod";
import { readHead } from "@/lib/base/db/head";
import { clearOldPages, noteOldPages } from "@/lib/base/db/old-pages";
import type { Db } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { notFound } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { eraseHaltReasons } from "@/lib/features/kill-switch/halts/erase-reasons";
import { eraseChoices } from "@/lib/features/peers/erase-choices";
import { forgetOutputs } from "@/lib/features/peers/outputs";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import type { Erasure } from "./answers";
import { eraseEntries } from "./erase-entries";
import { describeErased, type ErasedRun, whatIsKept } from "./kept";
import { childrenOf, nextEntriesOfRuns } from "./store";

const MAX_RUNS_PER_WRITE = 50;
/** Longer than a screen's query, and far shorter than a backup. */
const READER_WAIT_MS = 2 * SECOND_MS;

export const erasureSchema = z.object({
  reason: noteField,
  /** Also the other turns of the conversation that the model proxy found the run to be in. */
  conversation: z.boolean().default(false),
});

const idsOf = (runs: ErasedRun[]): number[] => runs.flatMap(({ id }) => id ?? []);

/** The run first, and then every run under it, of any agent. */
async function runsCovered(db: Db, agent: string, name: string, conversation: boolean): Promise<ErasedRun[]> {
  const run = await db.run.findUnique({ where: { agent_name: { agent, name } } });
  if (!run) {
    const where = { agent, run: name };
    if ((await db.draw.findFirst({ where })) ?? (await db.peerAction.findFirst({ where }))) return [{ agent, name }];
    throw notFound("run", name);
  }
  const { conversationId } = run;
  const where = { conversationId, id: { not: run.id } };
  const runs: ErasedRun[] = [run, ...(conversation && conversationId !== null ? await db.run.findMany({ where }) : [])];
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

export async function eraseRun(
  store: Store,
  actor: Actor,
  agent: string,
  name: string,
  { reason, conversation }: z.infer<typeof erasureSchema>,
): Promise<Erasure> {
  const runs = await runsCovered(store.db, agent, name, conversation);
  const copies = { halts: 0, alerts: 0, draws: 0, peerActions: 0 };
  const sentTo = new Set<string>();
  let [seq, erased] = [0, 0];

  /** Format 1 explains missing content by an entry of the same run, so each run that loses some gets one. */
  function record(tx: Tx, run: ErasedRun, count: number): void {
    const facts = { erased: count, partOf: seq || undefined };
    const subject = { agent: run.agent, run: run.name, runId: run.id };
    const entry = tx.append(
      { kind: "content.erased", actor, ...subject, facts },
      { content: seq ? undefined : { reason } },
    );
    seq ||= entry.seq;
    erased += count;
  }

  for (const some of inBatchesOf(MAX_RUNS_PER_WRITE, runs)) {
    // A live run goes on recording, and must not keep its erasure going for ever.
    let upTo: number | undefined;
    let reached = { runId: 0, seq: 0 };
    for (let more = true; more; ) {
      more = await store.writer.write(async (tx) => {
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
        forgetOutputs(tx);
        return seqs.length > 0;
      });
    }
  }
  const done = await clearOldPages(store.db, READER_WAIT_MS);
  const counts = { erased, runs: runs.length, copies };
  const kept = await whatIsKept(store.db, runs, { done, sentTo: [...sentTo] });
  return { seq, done, ...counts, message: describeErased(counts), kept };
}
