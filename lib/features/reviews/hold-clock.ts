// A hold's time is worked out from the halts on record, so it is right whoever wrote them and whenever a core was down.

import type { Db, Review, Run } from "@/lib/base/db/types";
import { earlyReleasesOf } from "@/lib/features/kill-switch/halts/early-release";
import { haltOf } from "@/lib/features/kill-switch/halts/in-force";
import { type HaltRow, haltsNear, hasHaltsSince } from "@/lib/features/kill-switch/halts/store";
import { storedAncestorsOf } from "@/lib/features/runs/ancestors";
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

async function runAndAncestors(db: Db, runId: number | null): Promise<Run[]> {
  const run = runId === null ? null : await db.run.findUnique({ where: { id: runId } });
  return run ? [run, ...(await storedAncestorsOf(db, run))] : [];
}

async function pauseBy(db: Db, row: HaltRow, lineage: Lineage): Promise<Pause[]> {
  const halt = { ...haltOf(row), releasedAgents: [] as string[] };
  if (!covers(halt, lineage)) return [];
  for (const { agent, at } of row.releasedAgents === "[]" ? [] : await earlyReleasesOf(db, row.id)) {
    halt.releasedAgents.push(agent);
    if (!covers(halt, lineage)) return [{ from: row.at, to: at }];
  }
  return [{ from: row.at, to: row.releasedAt ?? Number.POSITIVE_INFINITY }];
}

/**
 * For any number of holds that opened at `since` or later. Of the halts of single runs, each reads only its own.
 * Another team's halt of a parent run stops the clock too.
 */
export async function holdClocks({ $unfiltered: db }: Db, now: number, since: number) {
  const wide = (await hasHaltsSince(db, since)) ? await haltsNear(db, undefined, since) : undefined;
  return async (hold: Review): Promise<HoldClock> => {
    const pauses: Pause[] = [];
    if (wide) {
      const runs = await runAndAncestors(db, hold.runId);
      const lineage: Lineage = [{ agent: hold.agent, name: hold.run ?? undefined }, ...runs];
      for (const row of [...wide, ...(await haltsNear(db, runs, since))])
        pauses.push(...(await pauseBy(db, row, lineage)));
    }
    return clockAt(now, hold.at, hold.timeoutMs ?? 0, pauses);
  };
}

export const clockOf = async (db: Db, now: number, hold: Review): Promise<HoldClock> =>
  (await holdClocks(db, now, hold.at))(hold);
