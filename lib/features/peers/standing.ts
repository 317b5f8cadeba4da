// What the step path must know about an agent's peers without a query.

import type { PeerVerification } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { viewByAgent } from "@/lib/ledger/view-by-agent";
import type { PeerFinding } from "@/lib/rules/inversion/circumstances";
import { type Standing, standingOf } from "@/lib/rules/inversion/contest";

interface PeerStanding {
  /** Points at which a peer has been reported to act. */
  points: Set<string>;
  /** Of contests that have an indicator. */
  standings: Standing[];
  verifications: PeerVerification[];
}

export const standingView = viewByAgent(["contest.*", "verification.*"], async (db, agents) => {
  const theirs = { agent: agents && { in: agents } };
  const byAgent = new Map<string, PeerStanding>();
  const of = (agent: string): PeerStanding => {
    const standing = byAgent.get(agent) ?? { points: new Set(), standings: [], verifications: [] };
    byAgent.set(agent, standing);
    return standing;
  };
  for (const { agent, point } of await db.point.findMany({ where: theirs, select: { agent: true, point: true } }))
    of(agent).points.add(point);
  for (const { agent, peer, point, tracks } of await db.contest.findMany({
    where: { ...theirs, indicators: { gt: 0 } },
  }))
    of(agent).standings.push(standingOf(peer, point, fromStored(tracks)));
  for (const verification of await db.peerVerification.findMany({ where: { ...theirs, reopenedSeq: null } }))
    of(verification.agent).verifications.push(verification);
  return byAgent;
});

export const verifiedPeers = ({ verifications }: PeerStanding, now: number): Map<string, PeerFinding> =>
  new Map(
    verifications.filter(({ expiresAt }) => expiresAt > now).map(({ peer, finding }) => [peer, finding as PeerFinding]),
  );
