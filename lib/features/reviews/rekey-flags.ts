import type { Db, Review } from "@/lib/base/db/types";
import type { StepContent } from "@/lib/features/runs/step-entry";
import type { Keys } from "@/lib/ledger/keyring";
import { decodeEntry, type ReadEntry } from "@/lib/ledger/read";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { spannedText } from "@/lib/rules/judging/exceptions";
import { type FlagFinding, gistOf, repeatKeyOf } from "./queue-flags";
import { openFlagWith } from "./store";

type StoredFlag = Pick<Review, "check" | "code" | "peer">;

/**
 * A flag's key, made again from its first entry. A flag about masked text gets the key of its mask, which nothing
 * repeats: another secret behind the same mask must not pass for a repeat.
 */
export function storedRepeatKey(keys: Keys, flag: StoredFlag, { leaf, content }: ReadEntry<StepContent>) {
  const findings: FlagFinding[] | undefined =
    leaf.kind === "step"
      ? content?.findings?.map((finding) => ({ ...finding, gist: gistOf(spannedText(content.step, finding), finding) }))
      : leaf.findings;
  const own = findings?.filter((each) => nameOfFinding(each) === nameOfFinding(flag) && each.action === "flag");
  return own && repeatKeyOf(keys, leaf, flag, own);
}

/** After the secret is lost, lets repeats join the open flags again. */
export async function rekeyFlags(db: Db, keys: Keys): Promise<void> {
  const where = { kind: "flag", state: "open", flaggedBy: null };
  for (const flag of await db.review.findMany({
    where,
    select: { id: true, seq: true, check: true, code: true, peer: true },
  })) {
    const entry = await db.entry.findUniqueOrThrow({ where: { seq: flag.seq } });
    const repeatKey = storedRepeatKey(keys, flag, decodeEntry(entry));
    if (repeatKey && !(await openFlagWith(db, repeatKey)))
      await db.review.update({ where: { id: flag.id }, data: { repeatKey }, select: { id: true } });
  }
}
