// What the screen of one contest reads.
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { actorName, expectKind } from "@/lib/ledger/leaf";
import { decodeEntry } from "@/lib/ledger/read";
import { contestRow } from "./contest-list";
import { cachedSurfaces } from "./peers-screen";
import { contestSurface, receiptsOf } from "./surfaces";
import { readVerifications } from "./verify-peer";

const MAX_RECEIPTS_CHARTED = 400;
const MAX_DISMISSALS_CHARTED = 20;

export const contestParamsSchema = z.object({ id: positionField, before: positionField.optional() });

/** The latest, and those before it back to an entry. Newest first. */
async function readDismissals(db: Db, latestSeq: number | null, backTo: number) {
  const dismissals = [];
  for (let seq = latestSeq ?? undefined; seq !== undefined && dismissals.length < MAX_DISMISSALS_CHARTED; ) {
    const entry = decodeEntry<{ reason: string }>(await db.entry.findUniqueOrThrow({ where: { seq } }));
    const { at, actor, facts } = expectKind(entry.leaf, "contest.dismissed");
    dismissals.push({ seq, at, by: actorName(actor), reason: entry.content?.reason });
    seq = seq > backTo ? facts.earlierDismissalSeq : undefined;
  }
  return dismissals;
}

export async function readContest(db: Db, { id, before }: z.infer<typeof contestParamsSchema>, now: number) {
  const contest = await db.contest.findUnique({ where: { id } });
  if (!contest) return null;
  const { agent, peer, dismissedSeq, signedSeq } = contest;
  const receipts = await receiptsOf(db, id, MAX_RECEIPTS_CHARTED, before);
  const [surface] = await cachedSurfaces(db, `contest ${id}`, async () => [await contestSurface(db, contest)]);
  const [verification] = await readVerifications(db, { agent, peer }, now);
  const firstSeq = receipts.at(-1)?.seq ?? Number.MAX_SAFE_INTEGER;
  const dismissals = await readDismissals(db, dismissedSeq, firstSeq);
  return {
    ...contestRow(contest),
    surface,
    signedSeq,
    verification,
    dismissal: dismissals[0],
    /** Those that the chart spans. */
    dismissals: dismissals.filter(({ seq }) => seq > firstSeq && seq < (before ?? Number.MAX_SAFE_INTEGER)),
    /** Those that counted, oldest first. */
    moves: receipts
      .filter(({ discount }) => !discount)
      .map(({ seq, at, track, evidence, choice, anticipates, leadMs }) => ({
        seq,
        at,
        track,
        evidence,
        choice,
        anticipates,
        leadMs,
      }))
      .reverse(),
    receipts: pageOf(receipts.slice(0, PAGE_SIZE + 1), ({ seq }) => seq),
  };
}

export type ContestDetail = NonNullable<Awaited<ReturnType<typeof readContest>>>;
export type ContestMove = ContestDetail["moves"][number];
