// Which runs have children, without a query for each answer.

import { LRUCache } from "lru-cache";
import type { Participant, Participation } from "@/lib/features/runs/participant";
import { parentsOfRunsAfter } from "@/lib/features/runs/store";
import { defineStepIndex } from "@/lib/ledger/step-index";

const MAX_PARENTS_KEPT = 50_000;
/** After a restart, children that began further back in the ledger than this are not looked for. */
const MAX_ENTRIES_BACK = 500_000;

const parents = defineStepIndex({
  create: () => new LRUCache<number, true>({ max: MAX_PARENTS_KEPT }),
  async catchUp(tx, ids, readTo) {
    for (const id of await parentsOfRunsAfter(tx.db, Math.max(readTo, tx.nextSeq - MAX_ENTRIES_BACK)))
      ids.set(id, true);
  },
});

const PARTICIPATION: Participation = {
  async circumstances({ tx, step, lineage }) {
    if (step.stage !== "respond") return {};
    return { hasRelatives: lineage.length > 1 || (await parents.read(tx)).get(lineage[0].row.id) === true };
  },
  recorded: ({ tx, lineage: [, parent] }) =>
    parent && parents.read(tx).then((ids) => void ids.set(parent.row.id, true)),
};

export const trackRelatives: Participant = () => PARTICIPATION;
