import { z } from "zod";
import { agentNamed, rosterView } from "@/lib/agents/roster";
import { conflict, notFound } from "@/lib/common/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField } from "@/lib/rules/fields";
import { haltsView } from "./in-force";

export const releaseSchema = z.strictObject({ reason: noteField, agent: nameField.optional() });
export type Release = z.infer<typeof releaseSchema>;

export async function appendRelease(tx: Tx, actor: Actor, id: string, { reason, agent }: Release) {
  const halt = (await tx.view(haltsView)).find((candidate) => candidate.id === id);
  if (!halt) {
    const existed = await tx.db.halt.findUnique({ where: { id } });
    throw existed ? conflict("halt_released", "This halt was already released.") : notFound("halt", id);
  }
  if (agent !== undefined) agentNamed(await tx.view(rosterView), agent);
  const whole = agent === undefined || ("agent" in halt.scope && halt.scope.agent === agent);
  const { seq, at } = tx.append({ kind: "halt.released", actor, agent, facts: { id, whole } }, { content: { reason } });
  const data = whole
    ? { releasedAt: at, releasedSeq: seq, releasedBy: actor, releaseReason: reason }
    : { releasedAgents: JSON.stringify([...new Set([...halt.releasedAgents, agent])]) };
  await tx.db.halt.update({ where: { id }, data });
  return { id, seq };
}

export const releaseHalt = (store: Store, actor: Actor, id: string, release: Release) =>
  store.writer.write((tx) => appendRelease(tx, actor, id, release));
