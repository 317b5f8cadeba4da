// The tables here repeat choices that are content in the ledger, so an erasure has to reach them too.

import { noteOldPages } from "@/lib/base/db/old-pages";
import { readSetting, readSettingsUnder, writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { fromStored } from "@/lib/base/parse";
import type { Store } from "@/lib/ledger/store";
import type { DrawOutcome } from "./draws";
import { memoryOf, type PointMemory, saveMemory } from "./point-memory";
import { movesOf, type RecentStep, recentSteps } from "./recent-decisions";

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

const STALE = "stale-habits:";

/** In the write that erases some of an agent's decisions. Each call gives a new value. */
export async function noteStaleHabits(db: Db, agent: string): Promise<void> {
  if (await db.point.findFirst({ where: { agent }, select: { point: true } }))
    await writeSetting(db, STALE + agent, newId("erasure"));
}

/** A habit cannot forget one run's choices, so a habit that names an erased choice is rebuilt from the ledger. */
async function forgetChoices(db: Db, agent: string, steps?: RecentStep[]): Promise<void> {
  const decisions = movesOf(steps ?? (await recentSteps(db, agent)));
  for (const { point, memory } of await db.point.findMany({ where: { agent } })) {
    const moves = decisions.get(point) ?? [];
    const known = new Set(moves.map(({ choice }) => choice));
    const stored = fromStored<PointMemory>(memory);
    const named = [...stored.earlier.options, ...(stored.latest ? [stored.latest] : [])];
    if (named.some(({ choice }) => !known.has(choice))) await saveMemory(db, agent, point, memoryOf(moves));
  }
}

/** The ledger is read ahead of the lock, and only what came meanwhile is read under it. */
async function rebuildHabitsOf({ db, writer }: Store, agent: string): Promise<void> {
  const name = STALE + agent;
  for (let mark = await readSetting(db, name); mark !== undefined; mark = await readSetting(db, name)) {
    const earlier = await recentSteps(db, agent);
    await writer.write(async (tx) => {
      // Some of what was read may have been erased since.
      if ((await readSetting(tx.db, name)) !== mark) return;
      const later = await recentSteps(tx.db, agent, earlier.at(-1)?.leaf.seq);
      await forgetChoices(tx.db, agent, [...earlier, ...later]);
      await writeSetting(tx.db, name, undefined);
      await noteOldPages(tx.db, "content");
    });
  }
}

export async function rebuildStaleHabits(store: Store): Promise<void> {
  for (const agent of (await readSettingsUnder(store.db, STALE)).keys()) await rebuildHabitsOf(store, agent);
}
