import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { invalid, Problem } from "@/lib/base/problem";
import { DAY_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { layersAround } from "@/lib/features/fleet/policies/queries";
import { requireValidPolicy } from "@/lib/features/fleet/policies/save-policy";
import { nameField } from "@/lib/rules/fields";
import { judgeTeamEdit } from "@/lib/rules/layers/layers";
import { ownerOf } from "@/lib/rules/layers/owner";
import { ABANDONED_AFTER_MS } from "./queries";
import { runInWorker } from "./run-in-worker";

const MAX_BACKTESTS_AT_ONCE = 2;
const MAX_BACKTESTS_KEPT = 50;
const MAX_BACKTEST_RUNS = 10_000;
const MAX_BACKTEST_DAYS = 3650;

export const draftSchema = z.object({
  /** Without either, the draft is the fleet's. */
  agent: nameField.optional(),
  tag: nameField.optional(),
  policy: z.unknown(),
});

export const backtestSchema = draftSchema.extend({
  days: z.number().positive().max(MAX_BACKTEST_DAYS).default(30),
  maxRuns: z.int().min(1).max(MAX_BACKTEST_RUNS).default(1000),
});

/** Validates a draft, and says how it would lie among the other policies. */
export async function readDraft(core: Core, person: PersonCaller, request: z.infer<typeof draftSchema>) {
  const owner = ownerOf(request);
  if (owner.agent && owner.tag) throw invalid("tag", "cannot be given with an agent, since a draft is of one policy");
  const { document: draft } = await requireValidPolicy(core, person.actor, request.policy);
  const { wider, own } = await layersAround(core.db, owner);
  const asEdit = person.tags && judgeTeamEdit(wider, own, draft, person.tags);
  // A team may try what only the fleet's admin could save, and sees what it would then do.
  return { ...owner, draft, team: asEdit?.loosened.length === 0 ? asEdit.team : undefined };
}

export async function startBacktest(core: Core, person: PersonCaller, request: z.infer<typeof backtestSchema>) {
  const [{ actor }, { agent, tag, days, maxRuns }, owner] = [person, request, ownerOf(request)];
  const { draft, team } = await readDraft(core, person, request);
  const id = newId("backtest");
  const { seq, at } = await core.writer.write(async (tx) => {
    const where = { state: "running", aliveAt: { gte: tx.now - ABANDONED_AFTER_MS } };
    if ((await tx.db.backtest.count({ where })) >= MAX_BACKTESTS_AT_ONCE) {
      const message = `${MAX_BACKTESTS_AT_ONCE} backtests are running already. Wait for one to end, or cancel it.`;
      throw new Problem(503, "backtests_busy", message, { retryAfterSeconds: 5 });
    }
    const leaf = tx.append(
      { kind: "backtest.started", actor, agent, facts: { backtest: id, days, maxRuns, tag } },
      { content: { document: draft } },
    );
    const progress = { state: "running", startedAt: tx.now, aliveAt: tx.now, steps: 0, totalSteps: 0 };
    await tx.db.backtest.create({ data: { id, seq: leaf.seq, ...owner, actor, ...progress } });
    const surplus = await tx.db.backtest.findFirst({ orderBy: { seq: "desc" }, skip: MAX_BACKTESTS_KEPT });
    if (surplus) await tx.db.backtest.deleteMany({ where: { seq: { lte: surplus.seq }, NOT: where } });
    return leaf;
  });
  runInWorker(core, id, { ...owner, draft, team, since: Math.floor(at - days * DAY_MS), maxRuns, upTo: seq });
  return { id };
}
