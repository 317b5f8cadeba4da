// What the screen of one contest reads.
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { actorName } from "@/lib/ledger/leaf";
import { decodeEntry } from "@/lib/ledger/read";
import { contestRow } from "./contest-list";
import { cachedSurfaces } from "./peers-screen";
import { contestSurface, receiptsOf } from "./surfaces";
import { readVerifications } from "./verify-peer";

const MAX_RECEIPTS_CHARTED = 400;

export const contestParamsSchema = z.object({ id: positionField, before: positionField.optional() });

async function readDismissal(db: Db, seq: number) {
  const { leaf, content } = decodeEntry<{ reason: string }>(await db.entry.findUniqueOrThrow({ where: { seq } }));
  return { seq, at: leaf.at, by: actorName(leaf.actor), reason: content?.reason };
}

export async function readContest(db: Db, { id, before }: z.infer<typeof contestParamsSchema>, now: number) {
  const contest = await db.contest.findUnique({ where: { id } });
  if (!contest) return null;
  const { agent, peer, dismissedSeq, signedSeq } = contest;
  const receipts = await receiptsOf(db, id, MAX_RECEIPTS_CHARTED, before);
  const [surface] = await cachedSurfaces(db, `contest ${id}`, async () => [await contestSurface(db, contest)]);
  const [verification] = await readVerifications(db, { agent, peer }, now);
  return {
    ...contestRow(contest),
    surface,
    signedSeq,
    verification,
    dismissal: dismissedSeq === null ? null : await readDismissal(db, dismissedSeq),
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
