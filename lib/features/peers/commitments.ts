import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Store } from "@/lib/ledger/store";
import { nameField } from "@/lib/rules/fields";
import type { Fault, PeerCircumstances } from "@/lib/rules/inversion/circumstances";
import type { StepHead } from "@/lib/rules/step-head";
import { idTaken, writeForRun } from "./agent-request";

export const commitmentSchema = z.object({
  id: nameField,
  run: nameField,
  digest: z
    .string()
    .regex(/^[0-9a-f]{64}$/i, "must be a SHA-256 digest in hex")
    .toLowerCase(),
});

export function commit(store: Store, caller: AgentCaller, { id, run, digest }: z.output<typeof commitmentSchema>) {
  const key = { agent: caller.name, run, id };
  return writeForRun(store, caller, run, async ({ tx, subject }) => {
    const sent = await tx.db.commitment.findUnique({ where: { agent_run_id: key } });
    if (sent && sent.digest !== digest) throw idTaken("commitment", id);
    if (sent) return { id, seq: sent.seq };
    const { seq } = tx.append({ kind: "commitment.made", ...subject, facts: { commitment: id, digest } });
    await tx.db.commitment.create({ data: { seq, ...key, digest } });
    return { id, seq };
  });
}

export async function awaitsReveal(db: Db, agent: string, run: string): Promise<boolean> {
  return (await db.commitment.findFirst({ where: { agent, run }, orderBy: { seq: "desc" } }))?.usedBy === null;
}

/**
 * The observations that a decision is exempt from, if it matches its commitment. A newer commitment ends an
 * older one's cover: otherwise an agent could commit to every option, and choose after it had looked.
 */
export async function revealedCommitment(
  db: Db,
  agent: string,
  { id: step, run }: StepHead<"decide">,
  id: string,
  digest: string | undefined,
): Promise<NonNullable<PeerCircumstances["committed"]> | Fault> {
  const fault = (code: string, what: string): Fault => ({
    code,
    path: "commitment",
    message: `${what}, so this decision is exempt from nothing. To be exempt, send the tool, arguments and nonce that were committed, once.`,
  });
  const made = await db.commitment.findUnique({ where: { agent_run_id: { agent, run, id } } });
  if (!made) return fault("commitment_unknown", "This run has no such commitment");
  if (made.usedBy !== null && made.usedBy !== step)
    return fault("commitment_spent", "Another decision has revealed this commitment");
  if (digest !== made.digest) return fault("commitment_broken", "The decision does not match its commitment");
  const next = await db.commitment.findFirst({ where: { agent, run, seq: { gt: made.seq } }, orderBy: { seq: "asc" } });
  return { afterSeq: made.seq, beforeSeq: next?.seq ?? Number.MAX_SAFE_INTEGER };
}
