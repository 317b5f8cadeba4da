import { z } from "zod";
import type { Review } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Actor } from "@/lib/ledger/leaf";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { DEFAULT_FLAG_LIFETIME_MS } from "@/lib/rules/policy/review-settings";
import { handFlagKey } from "./flag-step";
import { mutedUntil, mutesView } from "./mutes";
import { storedRepeatKey } from "./rekey-flags";
import { appendToReview, holdIsFinal, labelOf, optionalNote, reviewNamed } from "./review";
import { entryUpTo, openFlagWith } from "./store";

/** A larger step is not read under the ledger's lock, so its later repeats get a row of their own. */
const MAX_REREAD_BYTES = 32 * 1024;

export const reopeningSchema = z.object({ note: optionalNote });

/** Lets repeats join the flag again, unless they have opened another row meanwhile. */
async function freeRepeatKey(store: Store, tx: Tx, flag: Review): Promise<string | undefined> {
  const entry = await entryUpTo(tx.db, flag.seq, MAX_REREAD_BYTES);
  const key = flag.flaggedBy
    ? handFlagKey(flag.seq, nameOfFinding(flag))
    : entry && storedRepeatKey(store, flag, decodeEntry(entry));
  return key && !(await openFlagWith(tx.db, key)) ? key : undefined;
}

/** Puts a closed flag or sample back in the queue, with a new lifetime and under the mutes that are in force now. */
export async function appendReopening(store: Store, tx: Tx, actor: Actor, review: Review, note?: string) {
  if (review.kind === "hold") throw holdIsFinal();
  const was = labelOf(review);
  if (was === undefined) throw conflict("review_open", "This review is already open.");
  const isFlag = review.kind === "flag";
  const lifetimeMs = (await tx.view(rosterView)).get(review.agent)?.policy.flagLifetimeMs ?? DEFAULT_FLAG_LIFETIME_MS;
  const data = {
    ...{ state: "open", closedSeq: null, closedAt: null, closedBy: null, dueAt: tx.now + lifetimeMs },
    mutedUntil: isFlag && !review.flaggedBy ? mutedUntil(await tx.view(mutesView), review) : 0,
    repeatKey: isFlag ? await freeRepeatKey(store, tx, review) : undefined,
  };
  await tx.db.review.update({ where: { id: review.id }, data, select: { id: true } });
  return appendToReview(tx, review, { kind: "review.reopened", actor, note, facts: { was } });
}

export const reopenFlag = (store: Store, actor: Actor, id: string, note?: string) =>
  store.writer.write(async (tx) => {
    const entry = await appendReopening(store, tx, actor, await reviewNamed(tx.db, id), note);
    return { id, state: "open", entry };
  });
