import { z } from "zod";
import { agentNamed, rosterView } from "@/lib/agents/roster";
import { newId } from "@/lib/common/ids";
import { notFound } from "@/lib/common/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { type Scope, scopeSchema } from "./scope";

export const newHaltSchema = z.object({ scope: scopeSchema, reason: noteField });
export type NewHalt = z.infer<typeof newHaltSchema> & { drillId?: string };

/** A halt over something that does not exist would report success and stop nothing. */
async function resolveScope(tx: Tx, scope: Scope): Promise<{ agent?: string; run?: string; runId?: number }> {
  if (scope.kind === "fleet") return {};
  const roster = await tx.view(rosterView);
  if (scope.kind === "tag") {
    if (![...roster.values()].some(({ tags }) => tags.includes(scope.tag))) throw notFound("tag", scope.tag);
    return {};
  }
  const { name: agent } = agentNamed(roster, scope.agent);
  if (scope.kind === "agent") return { agent };
  const run = await tx.db.run.findUnique({ where: { agent_name: { agent, name: scope.run } } });
  if (!run) throw notFound("run", scope.run);
  return { agent, run: run.name, runId: run.id };
}

export async function appendHalt(tx: Tx, actor: Actor, { scope, reason, drillId }: NewHalt) {
  const subject = await resolveScope(tx, scope);
  const id = newId("halt");
  const { seq, at } = tx.append(
    { kind: "halt.started", actor, ...subject, facts: { id, scope, drillId } },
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
      scope: JSON.stringify(scope),
      runId: subject.runId,
      releasedAgents: "[]",
    },
  });
  return { id, seq };
}

export const startHalt = (store: Store, actor: Actor, halt: NewHalt) =>
  store.writer.write((tx) => appendHalt(tx, actor, halt), { urgent: true });
