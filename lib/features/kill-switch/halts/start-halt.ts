import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { notFound } from "@/lib/base/problem";
import { raiseAlert } from "@/lib/features/alerts/raise";
import { agentNamed, type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { Reach } from "@/lib/features/fleet/people/reach";
import { type Actor, actorName, type NewEntry } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { agentsIn, type Scope, scopeSchema, withTagged } from "@/lib/rules/scope";
import { openReceipt } from "./affected";
import { alertKeys, receiptPath } from "./alerts";
import { agentsConcerned, reachOf } from "./reach";
import { describeScope, tagOf } from "./scope";

export const newHaltSchema = z.object({ scope: scopeSchema, reason: noteField });
export type NewHalt = z.infer<typeof newHaltSchema> & { drillId?: string; teamMayRelease?: boolean };

/** A team cannot undo what a role over the whole fleet has done. */
export const madeBy = <Halt extends NewHalt>({ tags }: Reach, halt: Halt) => ({
  ...halt,
  teamMayRelease: tags !== null,
});

type Subject = Pick<NewEntry, "agent" | "run" | "runId">;

/** A halt over something that does not exist would report success and stop nothing. */
export async function subjectOf(db: Db, roster: Roster, scope: Scope): Promise<Subject> {
  if (scope.kind === "fleet") return {};
  if (scope.kind === "tag") {
    if (agentsIn(scope, roster).length === 0) throw notFound("tag", scope.tag);
    return {};
  }
  const { name: agent } = agentNamed(roster, scope.agent);
  if (scope.kind === "agent") return { agent };
  const run = await db.run.findUnique({ where: { agent_name: { agent, name: scope.run } } });
  if (!run) throw notFound("run", scope.run);
  return { agent, run: run.name, runId: run.id };
}

export const resolveScope = async (tx: Tx, scope: Scope): Promise<Subject> =>
  subjectOf(tx.db, await tx.view(rosterView), scope);

/** The last parameter is for a halt that was in force before it could be recorded: it keeps whom it covered then. */
export async function appendHalt(
  tx: Tx,
  actor: Actor,
  { scope, reason, drillId, teamMayRelease = drillId !== undefined }: NewHalt,
  { id = newId("halt"), at = tx.now, taggedAgents = [] as string[] } = {},
) {
  const subject: Subject = taggedAgents.length > 0 ? {} : await resolveScope(tx, scope);
  const extent = withTagged({ scope, taggedAgents, releasedAgents: [] }, await tx.view(rosterView));
  const covered = taggedAgents.length > 0 ? taggedAgents : undefined;
  const { seq } = tx.append(
    { kind: "halt.started", actor, ...subject, facts: { id, scope, drillId, requestedAt: at, covered } },
    { content: { reason } },
  );
  await tx.db.halt.create({
    data: {
      id,
      seq,
      at,
      actor,
      reason,
      drillId,
      teamMayRelease,
      scope: JSON.stringify(scope),
      runId: subject.runId,
      taggedAgents: JSON.stringify(extent.taggedAgents),
      releasedAgents: "[]",
    },
  });
  const reach = await reachOf(tx.db, extent);
  await openReceipt(tx, id, reach);
  if (drillId === undefined) {
    await raiseAlert(tx, {
      key: alertKeys.halt(id),
      kind: "halt",
      severity: scope.kind === "run" ? "warning" : "critical",
      summary: `${actorName(actor)} halted ${describeScope(scope)}: ${reason}`,
      path: receiptPath(id),
      agents: agentsConcerned(scope, reach),
      tag: tagOf(scope),
    });
  }
  return { id, seq };
}

/** For a writer with no streams of its own. A core uses `flipSwitch`, which also works when the store does not. */
export const startHalt = (store: Store, actor: Actor, halt: NewHalt) =>
  store.writer.write((tx) => appendHalt(tx, actor, halt), { urgent: true });
