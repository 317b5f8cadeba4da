"use client";
import { Badge } from "@/components/ui/badge";
import { formatCount, formatShare } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { ContestRow, Surface, TrackSummary } from "@/lib/features/peers/answers";
import type { PeerLink } from "@/lib/features/peers/peers-screen";
import { VerificationStatus } from "./verification-status";
import { contestPath, peerLabel, STATE_LOOKS, TRACK_WORDS } from "./words";

function Pair({ peer, agent }: { peer: string; agent: string }) {
  return (
    <>
      <Name>{peerLabel(peer)}</Name> → <Name>{agent}</Name>
    </>
  );
}

export const describeRate = ({ trials, matches, expected }: TrackSummary): string =>
  `${formatShare(matches / trials)} of ${formatCount(trials)}, against ${formatShare(expected / trials)} by chance`;

export function ContestsTable({ contests }: { contests: ContestRow[] }) {
  return (
    <Table
      label="Contests"
      rows={contests}
      keyOf={({ id }) => id}
      empty={
        <Empty title="No contest yet">
          Report what a peer does with the SDK’s peerAction. Agents that race for the same things appear by themselves.
        </Empty>
      }
      columns={[
        {
          header: "Peer → agent",
          cell: (contest) => (
            <Link href={contestPath(contest.id)}>
              <Pair {...contest} />
            </Link>
          ),
        },
        { header: "Point", cell: ({ point }) => <Name>{point}</Name> },
        {
          header: "Evidence",
          cell: ({ state }) => <Badge tone={STATE_LOOKS[state].tone}>{STATE_LOOKS[state].label}</Badge>,
        },
        {
          header: "Matched",
          wide: true,
          cell: ({ tracks }) =>
            tracks.map((track) => (
              <div key={track.track}>
                <span className="text-muted">{TRACK_WORDS[track.track]}:</span> {describeRate(track)}
              </div>
            )),
        },
        { header: "Indicators", right: true, wide: true, cell: ({ indicators }) => indicators },
        { header: "Latest", right: true, wide: true, cell: ({ lastAt }) => <RelativeTime at={lastAt} /> },
      ]}
    />
  );
}

export function LinksTable({ links }: { links: PeerLink[] }) {
  return (
    <Table
      label="Who influences whom"
      rows={links}
      keyOf={({ agent, peer }) => `${agent}\0${peer}`}
      empty={
        <Empty title="No peer in this range">
          Give an observation’s source a peer, or mark channels and tools in the policy. Text that one supervised agent
          reads from another is recognised by itself.
        </Empty>
      }
      columns={[
        {
          header: "Peer → agent",
          cell: (link) => (
            <>
              <Link href={withQuery("/peers/observations", { agent: link.agent, peer: link.peer })}>
                <Pair {...link} />
              </Link>{" "}
              {link.teammate && <Badge>teammate</Badge>}
            </>
          ),
        },
        { header: "Observations", right: true, wide: true, cell: ({ observations }) => formatCount(observations) },
        { header: "Actions", right: true, wide: true, cell: ({ actions }) => formatCount(actions) },
        {
          header: "Peak influence",
          right: true,
          cell: ({ peakInfluence, threshold }) => (
            <>
              {peakInfluence > threshold && <Badge tone="warn">above {formatShare(threshold)}</Badge>}{" "}
              {formatShare(peakInfluence)}
            </>
          ),
        },
        {
          header: "Verification",
          right: true,
          cell: ({ agent, peer, verification }) =>
            peer && <VerificationStatus agent={agent} peer={peer} verification={verification} />,
        },
      ]}
    />
  );
}

export function SurfacesTable({ surfaces }: { surfaces: Surface[] }) {
  return (
    <Table
      label="Prediction surface"
      rows={surfaces}
      keyOf={({ point }) => point}
      empty={<Empty title="No decisions yet">The surface appears once this agent has decided something.</Empty>}
      columns={[
        { header: "Point", cell: ({ point }) => <Name>{point}</Name> },
        { header: "What gives it away", cell: ({ sentence }) => sentence },
        { header: "Decisions", right: true, wide: true, cell: ({ decisions }) => formatCount(decisions) },
      ]}
    />
  );
}
