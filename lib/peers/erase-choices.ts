// The tables here repeat choices that are content in the ledger, so an erasure has to reach them too.
import type { Db } from "@/lib/db/types";
import type { DrawOutcome } from "./draws";
import { memoryOf, saveMemory } from "./point-memory";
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

/** One run, or a stretch of the ledger. */
type Erased = { agent: string; run: string } | { seq: { gt: number; lte: number } };

/** The rows stay, so that no report counts twice and the chain of seeds holds. What was waiting is used up. */
export async function eraseChoices(db: Db, where: Erased): Promise<void> {
  await db.peerAction.updateMany({ where: { ...where, state: "pending" }, data: { state: "erased" } });
  await db.peerAction.updateMany({ where, data: { anticipates: "", bodyDigest: "" } });
  await db.draw.updateMany({ where: { ...where, usedBy: null }, data: { usedBy: "" } });
  await db.draw.updateMany({ where, data: { outcome: JSON.stringify(ERASED_OUTCOME) } });
}

/** A habit does not know which run each choice came from, so it is counted afresh from what the ledger still holds. */
export async function recountHabits(db: Db, agent: string): Promise<void> {
  const points = await db.point.findMany({ where: { agent }, select: { point: true } });
  if (points.length === 0) return;
  const decisions = await recentDecisions(db, agent);
  for (const { point } of points) await saveMemory(db, agent, point, memoryOf(decisions.get(point) ?? []));
}
