import { Legend } from "@/components/charts/legend";
import { NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Name } from "@/components/ui/text";
import { chartColor } from "@/components/ui/tone";
import type { ContestRow } from "@/lib/features/peers/answers";
import type { PeerLink } from "@/lib/features/peers/peers-screen";
import { peerLabel } from "./words";

export const MAX_LINKS_DRAWN = 16;
const ROW_PX = 40;
const MAX_STROKE_PX = 8;

const LOOKS = {
  within: { key: "within", label: "Within the threshold", color: "var(--color-edge)", dash: undefined },
  above: { key: "above", label: "Above the threshold", color: chartColor("warn"), dash: "10 3" },
  preempts: { key: "preempts", label: "Preemption confirmed", color: chartColor("bad"), dash: "3 3" },
};

function lookOf({ agent, peer, peakInfluence, threshold }: PeerLink, contests: ContestRow[]) {
  const ahead = contests.filter(({ state }) => state === "confirmed" || state === "leaked");
  if (ahead.some((contest) => contest.agent === agent && contest.peer === peer)) return LOOKS.preempts;
  return peakInfluence > threshold ? LOOKS.above : LOOKS.within;
}

/** Peers on the left, and on the right the agents that they bear on. The table beside it gives the same in words. */
export function InfluenceMap({ links, contests, range }: { links: PeerLink[]; contests: ContestRow[]; range: string }) {
  const drawn = links.slice(0, MAX_LINKS_DRAWN);
  const peers = [...new Set(drawn.map(({ peer }) => peer))];
  const agents = [...new Set(drawn.map(({ agent }) => agent))];
  const height = ROW_PX * Math.max(peers.length, agents.length);
  const middleOf = (names: string[], name: string) => ((names.indexOf(name) + 0.5) * height) / names.length;
  const [column, node] = ["flex min-w-0 flex-col justify-around", "flex min-w-0 rounded-md border bg-sunken px-2 py-1"];
  return (
    <div className="mx-auto max-w-3xl">
      <div className="flex justify-between text-muted text-xs">
        <span>Peer</span>
        <span>Agent</span>
      </div>
      <div className="grid grid-cols-[fit-content(35%)_1fr_fit-content(35%)]">
        <ul aria-label="Peers" className={column}>
          {peers.map((peer) => (
            <li key={peer} className={node}>
              <Name>{peerLabel(peer)}</Name>
            </li>
          ))}
        </ul>
        <svg
          aria-hidden="true"
          className="w-full"
          height={height}
          viewBox={`0 0 100 ${height}`}
          preserveAspectRatio="none"
        >
          {drawn.map((link) => {
            const [from, to] = [middleOf(peers, link.peer), middleOf(agents, link.agent)];
            const { color, dash } = lookOf(link, contests);
            return (
              <path
                key={`${link.agent}\0${link.peer}`}
                d={`M0 ${from} C50 ${from} 50 ${to} 100 ${to}`}
                fill="none"
                stroke={color}
                strokeDasharray={dash}
                strokeWidth={2 + link.peakInfluence * (MAX_STROKE_PX - 2)}
                vectorEffect="non-scaling-stroke"
              />
            );
          })}
        </svg>
        <ul aria-label="Agents" className={column}>
          {agents.map((agent) => (
            <li key={agent} className={node}>
              <NameLink href={withQuery("/peers", { agent, range })} className="link min-w-0" name={agent} />
            </li>
          ))}
        </ul>
      </div>
      <Legend traces={Object.values(LOOKS)} />
    </div>
  );
}
