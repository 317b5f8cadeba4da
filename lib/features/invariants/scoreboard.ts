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
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import type { Policy } from "@/lib/rules/policy/schema";
import type { AgentScores, Scoreboard, Standing } from "./answers";
import { TESTS } from "./measure";

/** It divides every range into whole rollups. */
const TREND_SLICES = 6;
const MAX_ROLLUP_LAG_MS = 5 * SECOND_MS;

export const scoreboardParamsSchema = z.object({ range: rangeField("24h"), agent: nameField.optional() });
export type ScoreboardParams = z.infer<typeof scoreboardParamsSchema>;

type Tests = { held: number; violated: number };

/** Why an agent's policy gives an invariant nothing to apply to. */
function inapplicable(code: InvariantCode, { identity, tools = {} }: Policy): string | undefined {
  const listed = Object.values(tools);
  if (code === "I-1" && !identity?.name && !identity?.operator) return "Its policy gives no identity.";
  if (code === "C-2" && !listed.some(({ collective }) => collective)) return "Its policy marks no tool as collective.";
  const voted = listed.some(({ approval }) => typeof approval === "object");
  return (code === "C-1" || code === "C-4") && !voted ? "No tool in its policy has voters." : undefined;
}

/** What happened comes first: a violation shows whatever the policy says now, and only a test that passed is `holding`. */
function standingOf(code: InvariantCode, policy: Policy, tests: Tests): { standing: Standing; note?: string } {
  const off = policy.checks?.[code] === "off" && !INVARIANT_CHECKS.find(({ name }) => name === code)?.weakest;
  const note = off ? "Its policy turns this check off." : undefined;
  if (tests.violated > 0) return { standing: "violated", note };
  // What held before the check was turned off says nothing about now.
  if (off) return { standing: "never exercised", note };
  if (tests.held > 0) return { standing: "holding" };
  const reason = inapplicable(code, policy);
  return reason ? { standing: "not applicable", note: reason } : { standing: "never exercised" };
}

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
  const next = await db.$unfiltered.entry.findUnique({
    where: { seq: (await rolledUpTo(db)) + 1 },
    select: { at: true },
  });
  return next && now - next.at > MAX_ROLLUP_LAG_MS ? next.at : null;
}

const violatedIn = ({ cells }: AgentScores): number => cells.filter(({ standing }) => standing === "violated").length;

export async function readScoreboard(db: Db, params: ScoreboardParams, now: number): Promise<Scoreboard> {
  const roster = await loadRoster(db);
  const tested = await readSlices(db, { ...params, metric: TESTS, now }, TREND_SLICES, "each");
  const slices = groupBy(tested, ({ key, agent }) => `${key} ${agent}`);
  const chosen = [...roster.values()].filter(({ name, retired }) => (params.agent ? params.agent === name : !retired));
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
