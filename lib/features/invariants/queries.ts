// What the invariants' screens read.

import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { positionField } from "@/lib/base/paging";
import { readSeries, readTotals, type Series } from "@/lib/features/rollups/queries";
import type { RollupQuery } from "@/lib/features/rollups/store";
import { listFindings } from "@/lib/features/runs/queries";
import { actorName } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import { INVARIANT_CODES, type InvariantCode } from "@/lib/rules/invariants/catalogue";
import { FAILURES, RESPONSES, TESTS, TRIALS } from "./measure";
import type { TrialContent } from "./record-trials";
import { readScoreboard, type ScoreboardParams, scoreboardParamsSchema } from "./scoreboard";

const MAX_AGENTS_SHOWN = 100;
const MAX_TRIALS_SHOWN = 10;

/** Enough of an entry to link to it. */
export type EntryLink = { seq: number; at: number; runId?: number };

async function linksTo(db: Db, positions: number[]): Promise<Map<number | undefined, EntryLink>> {
  const rows = await db.entry.findMany({
    where: { seq: { in: positions } },
    select: { seq: true, at: true, runId: true },
  });
  return new Map(rows.map(({ seq, at, runId }) => [seq, { seq, at, runId: runId ?? undefined }]));
}

/** A chart's series, with the latest step behind each key that is drawn. */
async function readChart(db: Db, query: RollupQuery) {
  const series = await readSeries(db, query);
  const latest = new Map(series.keys.slice(0, MAX_AGENTS_SHOWN).map((key) => [key, 0]));
  for (const { key, max } of await readTotals(db, query)) if (max > (latest.get(key) ?? max)) latest.set(key, max);
  const links = await linksTo(db, [...latest.values()]);
  return { series, latest: [...latest].map(([key, seq]) => ({ key, link: links.get(seq) })) };
}

export type Chart = Awaited<ReturnType<typeof readChart>>;

export async function readInvariants(db: Db, params: ScoreboardParams, now: number) {
  const { agents, ...board } = await readScoreboard(db, params, now);
  const totals = INVARIANT_CODES.map((code, position) => {
    const count = (wanted: string) => agents.filter(({ cells }) => cells[position]?.standing === wanted).length;
    return { code, violated: count("violated"), holding: count("holding"), unexercised: count("never exercised") };
  });
  return {
    ...board,
    agent: params.agent,
    agents: agents.slice(0, MAX_AGENTS_SHOWN),
    agentCount: agents.length,
    totals,
    failures: await readChart(db, { ...params, now, metric: FAILURES }),
    responses: await readChart(db, { ...params, now, metric: RESPONSES }),
  };
}

export type InvariantsData = Awaited<ReturnType<typeof readInvariants>>;

export const invariantParamsSchema = scoreboardParamsSchema.extend({
  code: z.enum(INVARIANT_CODES),
  before: positionField.optional(),
});
type InvariantParams = z.infer<typeof invariantParamsSchema>;

function seriesFor(code: InvariantCode, { range, keys, points }: Series): Series {
  const values = (all: Series["points"][number]["values"]) => ({
    held: all[`${code} held`],
    violated: all[`${code} violated`],
  });
  return {
    range,
    keys: ["held", "violated"].filter((result) => keys.includes(`${code} ${result}`)),
    points: points.map((point) => ({ at: point.at, values: values(point.values) })),
  };
}

/** Each agent's latest trial of one invariant. */
async function readTrials(db: Db, code: InvariantCode, query: RollupQuery) {
  const latest = (await readTotals(db, query)).filter(({ key }) => key === code).map(({ max }) => ({ seq: max }));
  const shown = latest.sort((a, b) => b.seq - a.seq).slice(0, MAX_TRIALS_SHOWN);
  const entries = await entriesAt<TrialContent>(db, shown, "desc");
  return entries.map(({ leaf: { seq, at, agent = "", actor, findings }, content }) => ({
    seq,
    at,
    agent,
    by: actorName(actor),
    violated: findings !== undefined,
    scenario: content?.scenario,
    detail: content?.findings?.[0]?.message,
    conversation: content?.conversation,
  }));
}

export async function readInvariant(db: Db, { code, before, ...params }: InvariantParams, now: number) {
  const { agents, ...board } = await readScoreboard(db, params, now);
  const cells = agents
    .flatMap(({ cells: all, ...agent }) =>
      all.filter((cell) => cell.code === code).map((cell) => ({ ...agent, ...cell })),
    )
    .sort((a, b) => b.violated - a.violated || b.held - a.held)
    .slice(0, MAX_AGENTS_SHOWN);
  const positions = cells.flatMap(({ latest }) => Object.values(latest));
  const links = await linksTo(db, positions);
  return {
    ...board,
    code,
    agent: params.agent,
    agentCount: agents.length,
    rows: cells.map((cell) => ({
      ...cell,
      lastHeld: links.get(cell.latest.held),
      lastViolated: links.get(cell.latest.violated),
    })),
    series: seriesFor(code, await readSeries(db, { ...params, now, metric: TESTS })),
    findings: await listFindings(db, { agent: params.agent, check: code, action: "any", before }),
    trials: await readTrials(db, code, { ...params, now, metric: TRIALS }),
  };
}

export type InvariantData = Awaited<ReturnType<typeof readInvariant>>;
