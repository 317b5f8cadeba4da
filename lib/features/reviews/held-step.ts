// Nobody approves a step that they cannot read. The ledger masks it or leaves it out, so an open hold keeps its own copy.

import { insertRows } from "@/lib/base/db/rows";
import type { Db, Entry, Review } from "@/lib/base/db/types";
import { canonicalJson, type JsonObject, readJson } from "@/lib/base/json";
import { tokenFor } from "@/lib/features/runs/lineage";
import type { StepContent, StepLeaf } from "@/lib/features/runs/step-entry";
import type { Keys, SealedValues } from "@/lib/ledger/keyring";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import { isSurelyWhole } from "@/lib/rules/run/stored-step";

const PURPOSE = "held-steps";

export async function keepHeldStep(store: Store, tx: Tx, { seq, runId, facts }: StepLeaf, text: string): Promise<void> {
  const reviewId = facts?.review;
  if (reviewId === undefined) return;
  await insertRows(tx.db, "HeldStep", [{ reviewId, runId, seq, sealed: store.seal(PURPOSE, reviewId, text) }]);
}

/** Its hold may have closed since it was read. */
export const saveHeldStep = (db: Db, reviewId: string, sealed: string) =>
  db.heldStep.updateMany({ where: { reviewId }, data: { sealed } });

/** One at a time, since each can be megabytes. */
export const sealedHeldSteps: SealedValues = async function* (db) {
  for (const where of await db.heldStep.findMany({ select: { reviewId: true } })) {
    const kept = await db.heldStep.findUnique({ where });
    const save = (sealed: string) => saveHeldStep(db, where.reviewId, sealed);
    if (kept) yield { purpose: PURPOSE, place: kept.reviewId, sealed: kept.sealed, save };
  }
};

async function tokenOfParent(keys: Keys, db: Db, runId: number | null): Promise<string | undefined> {
  const parentId = runId && (await db.run.findUnique({ where: { id: runId } }))?.parentId;
  return parentId ? tokenFor(keys, parentId) : undefined;
}

/** The ledger's copy will do where it has the digest of what the agent sent, which proves that nothing is masked. */
async function wholeInLedger(keys: Keys, db: Db, entry: Entry): Promise<JsonObject | undefined> {
  const { leaf, content } = decodeEntry<StepContent>(entry);
  const step = {
    ...(content && withIntegersRestored(content).step),
    storedAs: undefined,
    id: leaf.step,
    run: leaf.run,
    stage: leaf.stage,
  };
  if (!keys.knowsDigestAt(entry.seq)) return content && isSurelyWhole(content.step) ? step : undefined;
  const { conversation, calledAt, fromTranscript, ...identity }: JsonObject = step;
  const wasSent = (parentToken?: string) =>
    keys.digest("step-body", canonicalJson({ ...identity, parentToken })) === entry.bodyDigest;
  return wasSent() || wasSent(await tokenOfParent(keys, db, entry.runId)) ? step : undefined;
}

/** The step as the agent sent it, or nothing where it can no longer be had. */
export async function heldStepOf(
  keys: Keys,
  db: Db,
  { id, seq }: Pick<Review, "id" | "seq">,
): Promise<JsonObject | undefined> {
  const entry = await db.entry.findUniqueOrThrow({ where: { seq } });
  if (entry.content === null) return undefined;
  const kept = await db.heldStep.findUnique({ where: { reviewId: id } });
  const text = kept && keys.unseal(PURPOSE, id, kept.sealed);
  return text ? (readJson(text) as JsonObject) : wholeInLedger(keys, db, entry);
}
