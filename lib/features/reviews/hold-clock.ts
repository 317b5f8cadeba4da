// A hold's time is worked out from the halts on record, so it is right whoever wrote them and whenever a core was down.

import type { Db, Review } from "@/lib/base/db/types";
import { earlyReleasesOf } from "@/lib/features/kill-switch/halts/early-release";
import { extentOf } from "@/lib/features/kill-switch/halts/scope";
import { haltsOfRunsWithKin } from "@/lib/features/kill-switch/halts/store";
import { covers, type Member } from "@/lib/rules/scope";

export interface HoldClock {
  leftMs: number;
  /** A halt covers the run, so the clock stands still. */
  paused: boolean;
}

export interface Pause {
  from: number;
  /** Infinity while it lasts. */
  to: number;
}

/** Pauses may overlap, and may have begun before the hold. */
export function clockAt(now: number, openedAt: number, timeoutMs: number, pauses: Pause[]): HoldClock {
  let [runningSince, usedMs] = [openedAt, 0];
  for (const { from, to } of pauses.toSorted((a, b) => a.from - b.from)) {
    usedMs += Math.max(0, Math.min(from, now) - runningSince);
    runningSince = Math.max(runningSince, to);
  }
  const leftMs = Math.max(0, timeoutMs - usedMs - Math.max(0, now - runningSince));
  return { leftMs, paused: leftMs > 0 && runningSince > now };
}

type Lineage = [Member, ...Member[]];

async function lineageOfHold(db: Db, { agent, run, runId }: Review): Promise<Lineage> {
  const lineage: Lineage = [{ agent, name: run ?? undefined }];
  for (let id = runId; id !== null; ) {
    const row = await db.run.findUnique({ where: { id } });
    if (row) lineage.push(row);
    id = row?.parentId ?? null;
  }
  return lineage;
}

/** Reads the halts once, for any number of holds that opened at `since` or later. */
export async function holdClocks(db: Db, now: number, since: number) {
  const rows = await db.halt.findMany({ where: { OR: [{ releasedAt: null }, { releasedAt: { gt: since } }] } });
  const turns = new Map((await haltsOfRunsWithKin(db, since)).map(({ id, conversationId }) => [id, conversationId]));
  const halts = await Promise.all(
    rows.map(async (row) => ({
      ...row,
      ...extentOf(row),
      conversationId: turns.get(row.id) ?? undefined,
      early: row.releasedAgents === "[]" ? [] : await earlyReleasesOf(db, row.id),
    })),
  );

  function pausesOf(lineage: Lineage): Pause[] {
    return halts.flatMap((halt) => {
      const releasedAgents: string[] = [];
      const stillCovers = () => covers({ ...halt, releasedAgents }, lineage);
      if (!stillCovers()) return [];
      for (const { agent, at } of halt.early) {
        releasedAgents.push(agent);
        if (!stillCovers()) return [{ from: halt.at, to: at }];
      }
      return [{ from: halt.at, to: halt.releasedAt ?? Number.POSITIVE_INFINITY }];
    });
  }

  return async (hold: Review): Promise<HoldClock> => {
    const pauses = halts.length === 0 ? [] : pausesOf(await lineageOfHold(db, hold));
    return clockAt(now, hold.at, hold.timeoutMs ?? 0, pauses);
  };
}

export const clockOf = async (db: Db, now: number, hold: Review): Promise<HoldClock> =>
  (await holdClocks(db, now, hold.at))(hold);
