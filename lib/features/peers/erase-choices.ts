// The tables here repeat choices that are content in the ledger, so an erasure has to reach them too.

import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { DrawOutcome } from "./draws";
import { memoryOf, type PointMemory, saveMemory } from "./point-memory";
import { recentDecisions } from "./recent-decisions";

const ERASED_OUTCOME: DrawOutcome = {
  options: [],
  probabilities: [],
  entropyBits: 0,
  choice: "",
  maxRegret: 0,
  maxDelayMs: 0,
  delayMs: 0,
};

/** Some runs, or a stretch of the ledger. */
type Erased = { OR: { agent: string; run: string }[] } | { seq: { gt: number; lte: number } };

/** The rows stay, so that no report counts twice and the chain of seeds holds. What was waiting is used up. */
export async function eraseChoices(db: Db, where: Erased) {
  const outcome = JSON.stringify(ERASED_OUTCOME);
  await db.peerAction.updateMany({ where: { ...where, state: "pending" }, data: { state: "erased" } });
  await db.draw.updateMany({ where: { ...where, usedBy: null }, data: { usedBy: "" } });
  const data = { anticipates: "", bodyDigest: "" };
  const reports = await db.peerAction.updateMany({ where: { ...where, bodyDigest: { not: "" } }, data });
  const draws = await db.draw.updateMany({ where: { ...where, outcome: { not: outcome } }, data: { outcome } });
  return { draws: draws.count, peerActions: reports.count };
}

/** A habit cannot forget one run's choices, so a habit that names an erased choice is rebuilt from the ledger. */
export async function forgetChoices(db: Db, agent: string): Promise<void> {
  const points = await db.point.findMany({ where: { agent } });
  if (points.length === 0) return;
  const decisions = await recentDecisions(db, agent);
  for (const { point, memory } of points) {
    const moves = decisions.get(point) ?? [];
    const known = new Set(moves.map(({ choice }) => choice));
    const stored = fromStored<PointMemory>(memory);
    const named = [...stored.earlier.options, ...(stored.latest ? [stored.latest] : [])];
    if (named.some(({ choice }) => !known.has(choice))) await saveMemory(db, agent, point, memoryOf(moves));
  }
}
