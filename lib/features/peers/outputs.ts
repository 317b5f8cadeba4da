// Keeps the index of agents' output in step with the ledger, across restarts and cores.

import { readNotes } from "@/lib/features/runs/stored-notes";
import { defineStepIndex } from "@/lib/ledger/step-index";
import { noteOf } from "@/lib/rules/inversion/note";
import { OutputIndex } from "@/lib/rules/inversion/output-index";
import { outputsAfter, runsErasedAfter } from "./store";

/** How far back in the ledger a core looks when it starts, or has fallen behind. */
export const MAX_ENTRIES_RECALLED = 20_000;

export const outputs = defineStepIndex({
  create: () => new OutputIndex(),
  follows: ["step", "content.erased"],
  async catchUp(tx, index, readTo) {
    const erased = readTo > 0 ? await runsErasedAfter(tx.db, readTo) : [];
    if (erased.length > 0) index.forget(new Map(erased.map(({ runId, seq }) => [runId, seq])));
    for (const { notes, ...origin } of await outputsAfter(tx.db, Math.max(readTo, tx.nextSeq - MAX_ENTRIES_RECALLED))) {
      const { output } = noteOf({ notes: readNotes(tx, notes) });
      if (output) index.add(origin, output);
    }
  },
});
