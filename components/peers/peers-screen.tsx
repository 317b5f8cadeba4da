"use client";
import dynamic from "next/dynamic";
import { Legend } from "@/components/charts/legend";
import { tracesOf } from "@/components/charts/look";
import { TimeChart } from "@/components/charts/time-chart";
import { type Live, useLive } from "@/components/live/use-live";
import { Card, CardLink, CardNote } from "@/components/ui/card";
import { Stat, Stats } from "@/components/ui/facts";
import { AgentAndRange, SelectFilter } from "@/components/ui/filters";
import { formatCount, formatShare, plural } from "@/components/ui/format";
import { Page } from "@/components/ui/page";
import { Name } from "@/components/ui/text";
import type { Peers } from "@/lib/features/peers/peers-screen";
import { RANGES } from "@/lib/features/rollups/range";
import { InfluenceMap, MAX_LINKS_DRAWN } from "./influence-map";
import { ContestsTable, LinksTable, SurfacesTable } from "./peer-tables";
import { BAND, RATE } from "./traces";
import { peerLabel } from "./words";

const RatePlot = dynamic(() => import("./rate-plot"), { ssr: false });

function RateChart({ rates, range }: Pick<Peers, "rates" | "range">) {
  return (
    <Card
      title={
        rates ? (
          <>
            Preemption rate of <Name>{rates.peer}</Name>
          </>
        ) : (
          "Preemption rate"
        )
      }
      description={`Share of its actions that matched the decision, per ${RANGES[range].per}`}
      actions={<CardLink href="#contests">Contests</CardLink>}
    >
      <div className="h-44">
        {rates ? (
          <RatePlot points={rates.points} />
        ) : (
          <p className="flex h-full items-center justify-center px-4 text-center text-muted">
            No peer’s action was scored in this range. Try a longer one.
          </p>
        )}
      </div>
      {rates && (
        <div className="flex flex-wrap items-center justify-between gap-2">
          <Legend traces={[RATE, BAND]} />
          {rates.peers.length > 1 && (
            <SelectFilter name="peer" label="Peer" any="Most evidence" options={rates.peers} />
          )}
        </div>
      )}
    </Card>
  );
}

export function PeersScreen({ live }: { live: Live<Peers> }) {
  const { range, observations, attributed, thresholds, influence, rates, links, linkCount, contests, surfaces } =
    useLive(live);
  const [lowest] = thresholds;
  const thresholdWord = thresholds.length > 1 ? "Lowest threshold" : "Threshold";
  const confirmed = contests.filter(({ state }) => state === "confirmed" || state === "leaked");
  const above = links.filter(({ peakInfluence, threshold }) => peakInfluence > threshold);
  return (
    <Page
      title="Peers"
      description={`Who shapes what agents see, or gets ahead of what they do. The last ${RANGES[range].label}.`}
      actions={<AgentAndRange range={range} />}
    >
      <Stats>
        <Stat
          label="Preemption confirmed"
          href="#contests"
          value={formatCount(confirmed.length)}
          note={`of ${plural(contests.length, "contest")}, at any time`}
        />
        <Stat
          label="Above the threshold"
          href="#map"
          value={formatCount(above.length)}
          note={`of ${plural(linkCount, "pair")} of peer and agent`}
        />
        <Stat
          label="Attributed to a peer"
          value={formatCount(attributed)}
          note={`of ${plural(observations, "observation")}`}
        />
        <Stat
          label="Unattributed"
          value={formatCount(Math.max(0, observations - attributed))}
          note="They count as unshaped"
        />
      </Stats>
      <div className="grid gap-4 md:grid-cols-2">
        <TimeChart
          title="Influence"
          unit="Peak share of a run’s last 20 observations,"
          kind="shares"
          series={influence}
          traces={tracesOf(influence.keys, peerLabel)}
          threshold={
            lowest === undefined ? undefined : { value: lowest, label: `${thresholdWord} ${formatShare(lowest)}` }
          }
          rows={{ href: "#map", label: "By peer" }}
          empty="No observation in this range was attributed to a peer."
        />
        <RateChart rates={rates} range={influence.range} />
      </div>
      <div id="contests" className="scroll-mt-20">
        <Card
          flush
          title="Contests"
          description="One indicator is tenfold evidence against chance, and two confirm. Evidence stands until a person dismisses it."
        >
          <ContestsTable contests={contests} />
        </Card>
      </div>
      <div id="map" className="scroll-mt-20">
        <Card
          flush
          title="Who influences whom"
          description={`A thicker line is more influence.${linkCount > MAX_LINKS_DRAWN ? ` The strongest ${MAX_LINKS_DRAWN} of ${linkCount} are drawn, and ${links.length} listed.` : ""}`}
        >
          {links.length > 0 && (
            <div className="border-b px-4 py-3">
              <InfluenceMap links={links} contests={contests} range={range} />
            </div>
          )}
          <LinksTable links={links} />
        </Card>
      </div>
      <Card
        flush
        title="Prediction surface"
        description="How well a predictor guesses an agent’s latest decisions before it sees them."
      >
        {surfaces ? (
          <SurfacesTable surfaces={surfaces} />
        ) : (
          <CardNote>Choose an agent above to see what gives it away.</CardNote>
        )}
      </Card>
    </Page>
  );
}
