import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { SECOND_MS } from "@/lib/base/time";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { rangeField } from "@/lib/features/rollups/range";
import { rolledUpTo } from "@/lib/features/rollups/roll-up";
import { readSlices, type Slice } from "@/lib/features/rollups/store";
import { nameField } from "@/lib/rules/fields";
import { INVARIANT_CODES, type InvariantCode } from "@/lib/rules/invariants/catalogue";
import type { AgentScores, Scoreboard } from "./answers";
import { TESTS } from "./measure";
import { standingOf } from "./standing";

/** It divides every range into whole rollups. */
const TREND_SLICES = 6;
const MAX_ROLLUP_LAG_MS = 5 * SECOND_MS;

export const scoreboardParamsSchema = z.object({ range: rangeField("24h"), agent: nameField.optional() });
export type ScoreboardParams = z.infer<typeof scoreboardParamsSchema>;

type Tests = { held: number; violated: number };

function tally(code: InvariantCode, slicesOf: (key: string) => Slice[]) {
  const trend = Array.from({ length: TREND_SLICES }, () => ({ held: 0, violated: 0 }));
  const cell = { held: 0, violated: 0, trend, latest: {} as Partial<Tests> };
  for (const result of ["held", "violated"] as const) {
    for (const { slice, count, max } of slicesOf(`${code} ${result}`)) {
      const point = trend[slice];
      if (point) point[result] += count;
      cell[result] += count;
      cell.latest[result] = Math.max(cell.latest[result] ?? 0, max);
    }
  }
  return cell;
}

async function behindSince(db: Db, now: number): Promise<number | null> {
  const next = await db.entry.findUnique({ where: { seq: (await rolledUpTo(db)) + 1 }, select: { at: true } });
  return next && now - next.at > MAX_ROLLUP_LAG_MS ? next.at : null;
}

const violatedIn = ({ cells }: AgentScores): number => cells.filter(({ standing }) => standing === "violated").length;

export async function readScoreboard(db: Db, params: ScoreboardParams, now: number): Promise<Scoreboard> {
  const roster = await loadRoster(db);
  const tested = await readSlices(db, { ...params, metric: TESTS, now }, TREND_SLICES, "each");
  const slices = groupBy(tested, ({ key, agent }) => `${key} ${agent}`);
  const chosen = [...roster.values()].filter(({ name }) => (params.agent ?? name) === name);
  const agents = chosen.map(({ name, policy }) => ({
    agent: name,
    watched: policy.mode === "watch",
    cells: INVARIANT_CODES.map((code) => {
      const tests = tally(code, (key) => slices.get(`${key} ${name}`) ?? []);
      return { code, ...tests, ...standingOf(code, policy, tests) };
    }),
  }));
  return {
    range: params.range,
    agents: agents.sort((a, b) => violatedIn(b) - violatedIn(a)),
    behindSince: await behindSince(db, now),
  };
}
