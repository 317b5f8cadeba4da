import { z } from "zod";
import { conflict, notFound } from "@/lib/base/problem";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField } from "@/lib/rules/fields";
import { alertKeys, receiptPath } from "./alerts";
import { releaseEarly } from "./early-release";
import { type HaltInForce, partCovered } from "./halts";
import { haltsView } from "./in-force";
import { agentsConcerned, reachOf } from "./reach";
import { describeScope, tagOf } from "./scope";
import { resolveScope } from "./start-halt";

export const releaseSchema = z.strictObject({ reason: noteField, agent: nameField.optional() });
type Release = z.infer<typeof releaseSchema>;

async function announceRelease(tx: Tx, actor: Actor, halt: HaltInForce, reason: string, agent?: string) {
  const { id, scope } = halt;
  if (agent === undefined) {
    await resolveAlert(tx, alertKeys.halt(id));
    await resolveAlert(tx, alertKeys.notStopped(id));
  }
  const key = alertKeys.released(id);
  const what = `${agent === undefined ? "" : `${agent} from `}the halt of ${describeScope(scope)}`;
  await raiseAlert(tx, {
    key,
    kind: "halt_released",
    severity: "info",
    summary: `${actorName(actor)} released ${what}: ${reason}`,
    path: receiptPath(id),
    agents:
      agent === undefined ? agentsConcerned(scope, await reachOf(tx.db, { ...halt, releasedAgents: [] })) : [agent],
    tag: tagOf(scope),
  });
}

export async function appendRelease(tx: Tx, actor: Actor, id: string, { reason, agent }: Release) {
  const halt = (await tx.view(haltsView)).byId.get(id);
  if (!halt) {
    const existed = await tx.db.halt.findUnique({ where: { id } });
    throw existed ? conflict("halt_released", "This halt was already released.") : notFound("halt", id);
  }
  if (agent !== undefined) {
    agentNamed(await tx.view(rosterView), agent);
    if (!partCovered(halt, agent)) throw conflict("agent_not_covered", `This halt does not cover ${agent}.`, "agent");
  }
  const whole = agent === undefined || ("agent" in halt.scope && halt.scope.agent === agent);
  // The release of a run is filed under it, so that erasing the run can take the reason.
  const { runId, ...named } = halt.scope.kind === "run" ? await resolveScope(tx, halt.scope) : {};
  const subject = { runId, agent, ...(whole && named) };
  const { seq, at } = tx.append(
    { kind: "halt.released", actor, ...subject, facts: { id, whole } },
    { content: { reason } },
  );
  if (whole) {
    const data = { releasedAt: at, releasedSeq: seq, releasedBy: actor, releaseReason: reason };
    await tx.db.halt.update({ where: { id }, data });
  } else await releaseEarly(tx, halt, agent, seq);
  if (halt.drillId === null) await announceRelease(tx, actor, halt, reason, whole ? undefined : agent);
  return { id, seq };
}

export const releaseHalt = (store: Store, actor: Actor, id: string, release: Release) =>
  store.writer.write((tx) => appendRelease(tx, actor, id, release));
