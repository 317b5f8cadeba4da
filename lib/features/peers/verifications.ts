import type { Db } from "@/lib/base/db/types";
import { actorName } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import type { PeerFinding } from "@/lib/rules/inversion/circumstances";

const MAX_VERIFICATIONS_LISTED = 200;

export type Verification = Awaited<ReturnType<typeof readVerifications>>[number];

/** Those that have not expired, newest first. `reopenedSeq` is where evidence reopened one, or a person withdrew it. */
export async function readVerifications(db: Db, about: { agent?: string; peer?: string }, now: number) {
  const where = { ...about, expiresAt: { gt: now } };
  const rows = await db.peerVerification.findMany({ where, orderBy: { seq: "desc" }, take: MAX_VERIFICATIONS_LISTED });
  const given = new Map((await entriesAt<{ reason: string }>(db, rows)).map((entry) => [entry.leaf.seq, entry]));
  return rows.map((row) => {
    const { leaf, content } = given.get(row.seq) ?? {};
    return { ...row, finding: row.finding as PeerFinding, by: actorName(leaf?.actor ?? ""), reason: content?.reason };
  });
}
