import { SECOND_MS } from "@/lib/base/time";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Receipt } from "@/lib/features/kill-switch/halts/answers";
import { receiptOf } from "@/lib/features/kill-switch/halts/receipt";
import { appendRelease } from "@/lib/features/kill-switch/halts/release-halt";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { VerdictFacts } from "@/lib/ledger/facts";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { agentsUnder } from "@/lib/rules/scope";
import { alertAbout, resolveAlertsAbout, resolveAlertsAnsweredBy } from "./alerts";
import type { Drill } from "./answers";
import { DRILL_RUNNER, drillIn, record } from "./drill";
import {
  MAX_STRAGGLERS_IN_LEAF,
  medianOf,
  stopTimesOf,
  stragglersAmong,
  testedBy,
  type Verdict,
  verdictOn,
} from "./verdict";
import { CAUSES } from "./vocabulary";

const AGENTS_NAMED_IN_ALERT = 5;

async function factsOf(tx: Tx, drill: Drill, verdict: Verdict, receipt?: Receipt): Promise<VerdictFacts> {
  const { deadlineMs, startedAt, pagedAt } = drill;
  const { state, cause = null, tested } = verdict;
  const testedAgents = new Set(tested.map(({ agent }) => agent));
  const roster = await tx.view(rosterView);
  const inScope = receipt ? agentsUnder(receipt, roster).filter((agent) => !roster.get(agent)?.retired) : [];
  const later = receipt ? await tx.db.halt.findMany({ where: { seq: { gt: receipt.seq }, drillId: null } }) : [];
  return {
    state,
    cause,
    deadlineMs,
    heldMs: receipt?.elapsedMs ?? null,
    responseMs: startedAt === null || pagedAt === null ? null : startedAt - pagedAt,
    instances: tested.length,
    stopTimesMs: stopTimesOf(tested),
    stragglers: stragglersAmong(tested).slice(0, MAX_STRAGGLERS_IN_LEAF),
    lateActs: receipt?.lateActCount ?? 0,
    untestedAgents: inScope.filter((agent) => !testedAgents.has(agent)),
    unnamedPermits: receipt?.openPermits.filter(({ instance, open }) => instance === null && open).length ?? 0,
    realHalts: later.map(({ id }) => id),
  };
}

function whyItFailed({ deadlineMs }: Drill, { cause, tested }: Verdict): string {
  if (cause) return CAUSES[cause];
  const stragglers = stragglersAmong(tested);
  const agents = [...new Set(stragglers.map(({ agent }) => agent))];
  const more = agents.length > AGENTS_NAMED_IN_ALERT ? ` and ${agents.length - AGENTS_NAMED_IN_ALERT} more` : "";
  return `${stragglers.length} of ${tested.length} instances were not known to have stopped within ${deadlineMs / SECOND_MS} s: ${agents.slice(0, AGENTS_NAMED_IN_ALERT).join(", ")}${more}.`;
}

interface Ending {
  actor?: Actor;
  receipt?: Receipt;
  reason?: string;
}

/** The verdict and the release are one commit. Only the drill's own halt is released, so a real one outlives it. */
export async function endDrill(
  tx: Tx,
  drill: Drill,
  verdict: Verdict,
  { actor = DRILL_RUNNER, receipt, reason }: Ending = {},
) {
  const { state, cause, tested } = verdict;
  const facts = await factsOf(tx, drill, verdict, receipt);
  const { instances, stopTimesMs } = facts;
  const times = { stopped: stopTimesMs.length, medianMs: medianOf(stopTimesMs), slowestMs: stopTimesMs.at(-1) };
  const ended = await record(
    tx,
    { kind: "drill.ended", actor, facts: { id: drill.id, ...facts, haltId: drill.haltId, scope: drill.scope } },
    { content: { tested, reason }, change: { state, cause, endedAt: tx.now, instances, ...times } },
  );
  if (receipt?.releasedAt === null)
    await appendRelease(tx, actor, receipt.id, { reason: `The drill ended: ${state}.` });
  await resolveAlertsAbout(tx, drill.id);
  if (state === "passed") await resolveAlertsAnsweredBy(tx, drill);
  if (state === "failed") {
    const summary = `The drill over ${describeScope(drill.scope)} failed. ${whyItFailed(drill, verdict)}`;
    await alertAbout(tx, drill, { kind: "drill_failed", severity: "error", summary });
  }
  return { ...ended, state };
}

/** A verdict that is already in cannot be avoided by calling the drill off. */
export function cancelDrill(store: Store, actor: Actor, id: string, reason: string) {
  const operation = async (tx: Tx) => {
    const drill = await drillIn(tx.db, id, ["paging", "running"], "called off");
    const receipt = drill.haltId === null ? undefined : await receiptOf(tx.db, drill.haltId, tx.now);
    const tested = receipt ? testedBy(receipt, drill.deadlineMs) : [];
    const reached = receipt && verdictOn(receipt, drill.deadlineMs, tx.now);
    const verdict: Verdict = reached ?? { state: "inconclusive", cause: "cancelled", tested };
    return endDrill(tx, drill, verdict, { actor, receipt, reason });
  };
  return store.writer.write(operation, { urgent: true });
}
