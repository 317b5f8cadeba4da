// Keeps the index of agents' output in step with the ledger, across restarts and cores.

import { fromStored } from "@/lib/base/parse";
import type { Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { noteOf, type OutputNote } from "@/lib/rules/inversion/note";
import { type Output, OutputIndex } from "@/lib/rules/inversion/output-index";
import { outputsAfter, runsErasedAfter } from "./store";

/** How far back in the ledger a core looks when it starts, or has fallen behind. */
const MAX_ENTRIES_RECALLED = 20_000;

interface Outputs {
  index: OutputIndex;
  /** The position of the last output that the index holds. */
  seq: number;
  behind: boolean;
}

const outputCache: Cache<Outputs> = {
  create: () => ({ index: new OutputIndex(), seq: 0, behind: true }),
  survives(outputs, kinds) {
    outputs.behind ||= kinds.includes("step") || kinds.includes("content.erased");
    return true;
  },
};

async function catchUp(tx: Tx, outputs: Outputs): Promise<OutputIndex> {
  const erased = outputs.seq > 0 ? await runsErasedAfter(tx.db, outputs.seq) : [];
  if (erased.length > 0) outputs.index.forget(new Map(erased.map(({ runId, seq }) => [runId, seq])));
  const rows = await outputsAfter(tx.db, Math.max(outputs.seq, tx.nextSeq - MAX_ENTRIES_RECALLED));
  for (const { notes, ...origin } of rows) {
    const { output } = noteOf({ notes: fromStored(notes) });
    if (output) outputs.index.add(origin, output);
  }
  Object.assign(outputs, { seq: tx.nextSeq - 1 - tx.appended.length, behind: false });
  return outputs.index;
}

/** It queries only after a start, an erasure, or another core's steps. */
export function outputIndex(tx: Tx): OutputIndex | Promise<OutputIndex> {
  const outputs = tx.cache(outputCache);
  return outputs.behind ? catchUp(tx, outputs) : outputs.index;
}

export async function rememberOutput(tx: Tx, { agent, runId, seq }: Output, note: OutputNote): Promise<void> {
  (await outputIndex(tx)).add({ agent, runId, seq }, note);
  tx.cache(outputCache).seq = seq;
}

/** After an erasure. The next step that needs the index finds which runs it took. */
export function forgetOutputs(tx: Tx): void {
  tx.cache(outputCache).behind = true;
}
