import { z } from "zod";
import { conflict, invalid } from "@/lib/base/problem";
import { DAY_MS } from "@/lib/base/time";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { Actor, EntryKind } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Attachments, Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { PEER_FINDINGS, type PeerFinding } from "@/lib/rules/inversion/circumstances";
import { MEASURER } from "./facts";
import { timeField } from "./fields";

const MAX_VERIFICATION_DAYS = 366;

export const verificationSchema = z.object({ finding: z.enum(PEER_FINDINGS), reason: noteField, expiresAt: timeField });
export const reasonSchema = z.object({ reason: noteField });

interface Pair {
  agent: string;
  peer: string;
}

export function verifyPeer(store: Store, actor: Actor, pair: Pair, given: z.output<typeof verificationSchema>) {
  const { finding, reason, expiresAt } = given;
  return store.writer.write(async (tx) => {
    const { agent, peer } = pair;
    agentNamed(await tx.view(rosterView), agent);
    if (expiresAt <= tx.now || expiresAt > tx.now + MAX_VERIFICATION_DAYS * DAY_MS)
      throw invalid("expiresAt", `must be in the next ${MAX_VERIFICATION_DAYS} days`);
    const facts = { peer, finding, expiresAt };
    const { seq } = tx.append({ kind: "verification.given", actor, agent, facts }, { content: { reason } });
    const update = { finding, seq, expiresAt, reopenedSeq: null };
    await tx.db.peerVerification.upsert({ where: { agent_peer: pair }, create: { ...pair, ...update }, update });
    return { seq, finding, expiresAt };
  });
}

const standingAt = (now: number, { agent, peer }: Pair) => ({ agent, peer, reopenedSeq: null, expiresAt: { gt: now } });

/** Returns the position of its entry, or nothing if no verification stood. */
async function endVerification(
  tx: Tx,
  { agent, peer, finding }: Pair & { finding?: PeerFinding },
  entry: { kind: EntryKind; actor: Actor; evidenceSeq?: number },
  attachments?: Attachments,
): Promise<number | undefined> {
  const { count } = await tx.db.peerVerification.updateMany({
    where: { ...standingAt(tx.now, { agent, peer }), finding },
    data: { reopenedSeq: tx.nextSeq },
  });
  const { kind, actor, evidenceSeq } = entry;
  return count === 0 ? undefined : tx.append({ kind, actor, agent, facts: { peer, evidenceSeq } }, attachments).seq;
}

/** Evidence that a peer models the agent refutes only this finding. A benign peer is expected to make it. */
export const REOPENED_BY_EVIDENCE: PeerFinding = "not_modelling";

export async function reopenVerification(tx: Tx, { agent, peer }: Pair, evidenceSeq: number): Promise<void> {
  const entry = { kind: "verification.reopened", actor: MEASURER, evidenceSeq } as const;
  await endVerification(tx, { agent, peer, finding: REOPENED_BY_EVIDENCE }, entry);
}

export const isVerified = async (tx: Tx, pair: Pair): Promise<boolean> =>
  (await tx.db.peerVerification.count({ where: standingAt(tx.now, pair) })) > 0;

export function withdrawVerification(store: Store, actor: Actor, pair: Pair, reason: string) {
  return store.writer.write(async (tx) => {
    const seq = await endVerification(tx, pair, { kind: "verification.withdrawn", actor }, { content: { reason } });
    if (seq === undefined) throw conflict("not_verified", `No verification of ${pair.peer} stands for ${pair.agent}.`);
    return { seq };
  });
}
