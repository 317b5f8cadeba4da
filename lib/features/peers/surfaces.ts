// Prediction surfaces. They are measured from the ledger, off the path of live steps.

import type { Contest, Db } from "@/lib/base/db/types";
import { expectKind } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import { describeSurface } from "@/lib/rules/inversion/describe-surface";
import { SurfaceMeter } from "@/lib/rules/inversion/surface";
import type { Receipt, Surface } from "./answers";
import type { ReceiptContent } from "./facts";
import { type RecordedMove, recentDecisions } from "./recent-decisions";

const MAX_RECEIPTS_FOR_SURFACE = 1000;
const MAX_POINTS_SHOWN = 50;

/** Newest first. */
export async function receiptsOf(db: Db, contestId: number, take: number, before?: number): Promise<Receipt[]> {
  const where = { contestId, seq: { lt: before } };
  const index = await db.preemptionReceipt.findMany({ where, orderBy: { seq: "desc" }, take });
  const receipts = (await entriesAt<ReceiptContent>(db, index, "desc")).map(({ leaf, content }): Receipt => {
    const { facts, seq, at, runId } = expectKind(leaf, "preemption.scored");
    return { ...facts, ...content, seq, at, runId };
  });
  // A report from another run keeps its own choice.
  const borrowed = receipts.filter(({ choice, anticipates }) => choice !== undefined && anticipates === undefined);
  const reports = await db.peerAction.findMany({ where: { seq: { in: borrowed.map(({ actionSeq }) => actionSeq) } } });
  const anticipated = new Map(reports.map(({ seq, anticipates }) => [seq, anticipates || undefined]));
  for (const receipt of borrowed) receipt.anticipates = anticipated.get(receipt.actionSeq);
  return receipts;
}

function surfaceOf(point: string, moves: RecordedMove[], receipts: Receipt[]): Surface {
  const peerMoves = new Map(receipts.map(({ decisionSeq, anticipates }) => [decisionSeq, anticipates]));
  const meter = new SurfaceMeter();
  for (const move of moves) meter.add({ ...move, peerMove: peerMoves.get(move.seq) });
  const { signature } = meter;
  return { point, ...signature, sentence: describeSurface(signature) };
}

export async function contestSurface(db: Db, { id, agent, point }: Contest): Promise<Surface> {
  const moves = (await recentDecisions(db, agent)).get(point) ?? [];
  return surfaceOf(point, moves, await receiptsOf(db, id, MAX_RECEIPTS_FOR_SURFACE));
}

/** For the agent's busiest points, each against the peer with the most evidence there. */
export async function agentSurfaces(db: Db, agent: string): Promise<Surface[]> {
  const points = [...(await recentDecisions(db, agent))].sort((a, b) => b[1].length - a[1].length);
  const contests = await db.contest.findMany({
    where: { agent },
    orderBy: [{ indicators: "desc" }, { lastAt: "desc" }],
  });
  const surfaces: Surface[] = [];
  for (const [point, moves] of points.slice(0, MAX_POINTS_SHOWN)) {
    const rival = contests.find((contest) => contest.point === point);
    surfaces.push(surfaceOf(point, moves, rival ? await receiptsOf(db, rival.id, MAX_RECEIPTS_FOR_SURFACE) : []));
  }
  return surfaces;
}
