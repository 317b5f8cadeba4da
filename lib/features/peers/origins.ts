// Tells ordinary delegation from a stranger's influence. A colleague is an agent at work on the same task, or one of the
// same team that hands words over. Like a teammate's, its words count only as far as outsiders influenced them.

import { agentNamed, areOneTeam } from "@/lib/features/fleet/agents/roster";
import { lineageOf } from "@/lib/features/runs/lineage";
import { runById } from "@/lib/features/runs/live-runs";
import type { PendingStep } from "@/lib/features/runs/participant";
import { historyOf } from "@/lib/features/runs/run-history";
import { whereKind } from "@/lib/ledger/kinds";
import type { PeerCircumstances } from "@/lib/rules/inversion/circumstances";
import { exposure, influenceIn } from "@/lib/rules/inversion/exposure";
import type { Match } from "@/lib/rules/inversion/output-index";
import type { Author } from "@/lib/rules/inversion/provenance";
import type { Source } from "@/lib/rules/step";

const WRITING_STAGES = ["orient", "decide", "respond"];

export async function isOfSameTask({ tx, lineage }: PendingStep, runId: number): Promise<boolean> {
  const other = await lineageOf(tx, await runById(tx, runId));
  return lineage.some(({ row }) => other.some((run) => run.row.id === row.id));
}

const isOfSameTeam = ({ agent, roster }: PendingStep, other: string): boolean =>
  areOneTeam(agent, agentNamed(roster, other));

/** Null if the origin does not hold. It gives away no stranger's name. */
async function namedAuthor(pending: PendingStep, { origin: seq, peer }: Source): Promise<Author | null> {
  const { tx } = pending;
  const where = { seq, ...whereKind("step"), stage: { in: WRITING_STAGES } };
  const found = await tx.db.entry.findFirst({ where, select: { seq: true, agent: true, runId: true } });
  if (!found?.agent || !found.runId || found.agent !== (peer ?? found.agent)) return null;
  const { agent, runId } = found;
  const isColleague = isOfSameTeam(pending, agent) || (await isOfSameTask(pending, runId));
  if (!isColleague && peer === undefined) return null;
  const history = await historyOf(tx, await runById(tx, runId));
  return { agent, runId, seq: found.seq, isColleague, inherited: influenceIn(history.recall(exposure)) };
}

/**
 * A prompt that quotes a call which is still under way is the task of an agent that is used as a tool. Words in the
 * model's place were handed over by a framework, whose adapter cannot name an author that has no adapter.
 */
async function quotedAuthor(pending: PendingStep, match: Match, source?: Source): Promise<Author> {
  const channel = isOfSameTeam(pending, match.agent) ? source?.channel : undefined;
  const isTask = channel === "user" && (await pending.tx.db.permit.count({ where: { seq: match.seq } })) > 0;
  return { ...match, isColleague: isTask || channel === "assistant" || (await isOfSameTask(pending, match.runId)) };
}

/** Who wrote what a step brings in: the step that its source names, or else the output that it quotes. */
export async function authorsOf(
  pending: PendingStep,
  quoted: Match | undefined,
  source?: Source,
): Promise<PeerCircumstances> {
  const origin = source?.origin === undefined ? undefined : await namedAuthor(pending, source);
  return { origin, match: origin ? undefined : quoted && (await quotedAuthor(pending, quoted, source)) };
}
