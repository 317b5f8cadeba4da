import { z } from "zod";
import type { Db, PeerVerification } from "@/lib/base/db/types";
import { conflict, invalid } from "@/lib/base/problem";
import { DAY_MS } from "@/lib/base/time";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { PEER_FINDINGS, type PeerFinding } from "@/lib/rules/inversion/circumstances";
import { MEASURER } from "./facts";
import { timeField } from "./fields";

const MAX_VERIFICATION_DAYS = 366;

export const verificationSchema = z.object({ finding: z.enum(PEER_FINDINGS), reason: noteField, expiresAt: timeField });
export const reasonSchema = z.object({ reason: noteField });

type Pair = Pick<PeerVerification, "agent" | "peer">;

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

/** Returns whether one stood, in which case the caller appends the entry that says why it ended. */
async function endVerification(tx: Tx, pair: Pair, finding?: PeerFinding): Promise<boolean> {
  const where = { ...standingAt(tx.now, pair), finding };
  return (await tx.db.peerVerification.updateMany({ where, data: { reopenedSeq: tx.nextSeq } })).count > 0;
}

/** Evidence that a peer models the agent refutes only this finding. A benign peer is expected to make it. */
export const REFUTABLE_FINDING: PeerFinding = "not_modelling";

export async function reopenVerification(tx: Tx, { agent, peer }: Pair, evidenceSeq: number): Promise<void> {
  if (await endVerification(tx, { agent, peer }, REFUTABLE_FINDING))
    tx.append({ kind: "verification.reopened", actor: MEASURER, agent, facts: { peer, evidenceSeq } });
}

export const isVerified = async (tx: Tx, pair: Pair): Promise<boolean> =>
  (await tx.db.peerVerification.count({ where: standingAt(tx.now, pair) })) > 0;

export function withdrawVerification(store: Store, actor: Actor, { agent, peer }: Pair, reason: string) {
  return store.writer.write(async (tx) => {
    if (!(await endVerification(tx, { agent, peer })))
      throw conflict("not_verified", `No verification of ${peer} stands for ${agent}.`);
    const { seq } = tx.append(
      { kind: "verification.withdrawn", actor, agent, facts: { peer } },
      { content: { reason } },
    );
    return { seq };
  });
}

const MAX_VERIFICATIONS_LISTED = 200;

export type Verification = Awaited<ReturnType<typeof readVerifications>>[number];

/** Those that have not expired, newest first. One has `ended` if a person withdrew it, or evidence cancelled it. */
export async function readVerifications(db: Db, about: { agent?: string; peer?: string }, now: number) {
  const where = { ...about, expiresAt: { gt: now } };
  const rows = await db.peerVerification.findMany({ where, orderBy: { seq: "desc" }, take: MAX_VERIFICATIONS_LISTED });
  const endings = rows.flatMap(({ reopenedSeq }) => (reopenedSeq === null ? [] : { seq: reopenedSeq }));
  const entries = await entriesAt<{ reason: string }>(db, [...rows, ...endings]);
  const bySeq = new Map<number | null, (typeof entries)[number]>(entries.map((entry) => [entry.leaf.seq, entry]));
  return rows.map(({ reopenedSeq, ...row }) => {
    const { leaf, content } = bySeq.get(row.seq) ?? {};
    const ending = bySeq.get(reopenedSeq)?.leaf;
    const withdrawnBy = ending?.kind === "verification.withdrawn" ? actorName(ending.actor) : undefined;
    return {
      ...row,
      finding: row.finding as PeerFinding,
      by: actorName(leaf?.actor ?? ""),
      reason: content?.reason,
      ended: reopenedSeq === null ? undefined : { seq: reopenedSeq, withdrawnBy },
    };
  });
}
