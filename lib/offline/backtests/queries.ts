import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { BacktestState, BacktestView } from "@/lib/offline/answers";
import { emptyReport } from "./add-to-report";

/** A backtest whose core has been silent for this long died with it. */
export const ABANDONED_AFTER_MS = MINUTE_MS / 2;
const INTERRUPTED = "The server stopped before the backtest ended. Start it again.";

export async function readBacktest(db: Db, id: string, now: number): Promise<BacktestView> {
  const row = await db.backtest.findUnique({ where: { id } });
  if (!row) throw notFound("backtest", id);
  const { agent, tag, startedAt, steps, totalSteps, report, failure } = row;
  const abandoned = row.state === "running" && now - row.aliveAt > ABANDONED_AFTER_MS;
  return {
    id,
    agent: agent || undefined,
    tag: tag || undefined,
    state: abandoned ? "failed" : (row.state as BacktestState),
    startedAt,
    steps,
    totalSteps,
    // A report from before there were tripwires has no `trips`.
    report: report === null ? undefined : { ...emptyReport(), ...fromStored<object>(report) },
    failure: abandoned ? INTERRUPTED : (failure ?? undefined),
  };
}
