// Reads of held steps, which leave the main thread where a step is large, and never happen under the ledger's lock.
import type { Db, Review } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { resultOfRead } from "@/lib/features/reader/reader";
import { Read } from "@/lib/features/reader/reads";
import type { Actor } from "@/lib/ledger/leaf";
import heldSteps from "./held-steps.worker";
import { alreadyClosed, mayStillBeApproved, reviewNamed } from "./review";
import { hasContent, heldBytes } from "./store";

/** About a millisecond's work. */
const MAX_BYTES_IN_PLACE = 64 * 1024;

const NOT_SHOWN =
  "This step cannot be shown whole, because its content was erased, masked or not stored. So it cannot be approved. If it is still wanted, the agent must send it as a new step.";

/** The read's result where these holds are small. Otherwise the read itself, for the reader thread. */
export const inPlaceIfSmall = async <Value>(core: Core, holds: Review[], read: Read<Value>) =>
  (await heldBytes(core.db, holds)) <= MAX_BYTES_IN_PLACE ? read.inPlace(core) : read;

/** `fields` is null where the step cannot be shown. */
export async function readHeldFields(core: Core, id: string) {
  const review = await reviewNamed(core.db, id);
  if (review.kind !== "hold") throw conflict("review_is_not_hold", "Only a hold has a step that waits for approval.");
  if (!mayStillBeApproved(review)) throw alreadyClosed(review);
  return inPlaceIfSmall(core, [review], heldSteps.of("fields", core.ring(), review));
}

/** Ahead of the lock, for `requireShown`. */
export async function canBeShown(core: Core, actor: Actor, id: string): Promise<boolean> {
  const review = await reviewNamed(core.db, id);
  if (!mayStillBeApproved(review)) return false;
  const shown = await inPlaceIfSmall(core, [review], heldSteps.of("isShown", core.ring(), review));
  return shown instanceof Read ? resultOfRead(core, actor, shown) : shown;
}

/** Under the lock, since the step may have been erased after it was read. */
export async function requireShown(db: Db, hold: Review, couldBeShown: boolean): Promise<void> {
  if (!couldBeShown || !(await hasContent(db, hold.seq))) throw conflict("hold_not_shown", NOT_SHOWN);
}
