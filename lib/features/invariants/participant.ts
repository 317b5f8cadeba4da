// Which runs have children, without a query for each answer.

import { LRUCache } from "lru-cache";
import type { Participant, Participation } from "@/lib/features/runs/participant";
import { parentsOfRunsAfter } from "@/lib/features/runs/store";
import type { Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";

const MAX_PARENTS_KEPT = 50_000;
/** After a restart, children that began further back in the ledger than this are not looked for. */
const MAX_ENTRIES_BACK = 500_000;

interface Parents {
  ids: LRUCache<number, true>;
  /** Children that began up to this position are known. */
  readTo: number;
  stale: boolean;
}

const parents: Cache<Parents> = {
  create: () => ({ ids: new LRUCache({ max: MAX_PARENTS_KEPT }), readTo: 0, stale: true }),
  survives(known, kinds) {
    known.stale ||= kinds.includes("step");
    return true;
  },
};

async function hasChildren(tx: Tx, runId: number): Promise<boolean> {
  const known = tx.cache(parents);
  if (known.stale) {
    const since = Math.max(known.readTo, tx.nextSeq - MAX_ENTRIES_BACK);
    for (const id of await parentsOfRunsAfter(tx.db, since)) known.ids.set(id, true);
  }
  Object.assign(known, { stale: false, readTo: tx.nextSeq - 1 });
  return known.ids.get(runId) === true;
}

const PARTICIPATION: Participation = {
  async circumstances({ tx, step, lineage }) {
    if (step.stage !== "respond") return {};
    return { hasRelatives: lineage.length > 1 || (await hasChildren(tx, lineage[0].row.id)) };
  },
  recorded({ tx, lineage: [, parent] }) {
    if (parent) tx.cache(parents).ids.set(parent.row.id, true);
  },
};

export const trackRelatives: Participant = () => PARTICIPATION;
